//! Writes pictures as an animated GIF.

use crate::{
    Picture,
    write::{draft, extension, failure, interleaved, whole},
};
use image::{
    Delay, DynamicImage, Frame, RgbImage,
    codecs::gif::{GifEncoder, Repeat},
};
use sdk::Result;
use std::path::PathBuf;

const FRAME_MILLISECONDS: u32 = 40;
/// From 1 to 30: how coarsely each frame's palette is fitted.
const PALETTE_SPEED: i32 = 10;

/// A GIF that loops, at 25 frames a second.
pub struct Animation {
    path: PathBuf,
    frames: Vec<Frame>,
}

impl Animation {
    /// Fails now, and not after the work, if the file could not be written.
    pub fn new(path: PathBuf) -> Result<Self> {
        if extension(&path) != "gif" {
            return Err(failure(&path, &"it must end in .gif"));
        }
        draft(&path).map_err(|error| failure(&path, &error))?;
        Ok(Self { path, frames: Vec::new() })
    }

    /// Adds a colour picture as the next frame.
    pub fn push(&mut self, picture: &Picture) -> Result {
        let bytes = interleaved(picture, false, 255.0, |value| value as u8);
        let image = RgbImage::from_raw(picture.width as u32, picture.height as u32, bytes);
        let image = DynamicImage::from(
            image.ok_or_else(|| failure(&self.path, &"a frame is not in colour"))?,
        );
        let delay = Delay::from_numer_denom_ms(FRAME_MILLISECONDS, 1);
        self.frames.push(Frame::from_parts(image.into_rgba8(), 0, 0, delay));
        Ok(())
    }

    /// Writes the file, whole or not at all.
    pub fn write(self) -> Result {
        whole(&self.path, |file| {
            let mut encoder = GifEncoder::new_with_speed(file, PALETTE_SPEED);
            encoder.set_repeat(Repeat::Infinite)?;
            encoder.encode_frames(self.frames)
        })
    }
}
