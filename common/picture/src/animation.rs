//! Writes pictures as an animated GIF.

use crate::{Picture, encode::interleaved, write::destination};
use image::{
    Delay, DynamicImage, Frame, RgbImage,
    codecs::gif::{GifEncoder, Repeat},
};
use sdk::{Result, destination::Destination};
use std::{
    io,
    path::{Path, PathBuf},
};

const FRAME_MILLISECONDS: u32 = 40;
/// From 1 to 30: how coarsely the palette is fitted to a frame of more than 256 colours.
const PALETTE_SPEED: i32 = 10;

/// A GIF that loops, at 25 frames a second.
pub struct Animation {
    path: PathBuf,
    frames: Vec<Frame>,
}

impl Animation {
    /// Fails now, and not after the work, if the file could not be written.
    pub fn new(path: PathBuf) -> Result<Self> {
        let destination = destination(&path);
        if destination.extension() != "gif" {
            return Err(destination.failure("it must end in .gif"));
        }
        destination.require_usable()?;
        Ok(Self { path, frames: Vec::new() })
    }

    fn destination(&self) -> Destination<'_> {
        destination(&self.path)
    }

    /// Refuses to write over the `input` that another `flag` names.
    pub fn require_distinct(&self, flag: &str, input: &Path) -> Result {
        self.destination().require_distinct(flag, input)
    }

    /// Adds a colour picture as the next frame.
    pub fn push(&mut self, picture: &Picture) -> Result {
        let failure = |why| destination(&self.path).failure(why);
        if picture.width.max(picture.height) > u16::MAX.into() {
            return Err(failure("a GIF holds 65535 pixels a side"));
        }
        let bytes = interleaved(picture, false, false);
        let image = RgbImage::from_raw(picture.width as u32, picture.height as u32, bytes);
        let image = DynamicImage::from(image.ok_or_else(|| failure("a frame is not in colour"))?);
        let delay = Delay::from_numer_denom_ms(FRAME_MILLISECONDS, 1);
        self.frames.push(Frame::from_parts(image.into_rgba8(), 0, 0, delay));
        Ok(())
    }

    /// Writes the file, whole or not at all.
    pub fn write(self) -> Result {
        destination(&self.path).write(|file| {
            let mut encoder = GifEncoder::new_with_speed(file, PALETTE_SPEED);
            let repeats = encoder.set_repeat(Repeat::Infinite);
            repeats.and_then(|()| encoder.encode_frames(self.frames)).map_err(io::Error::other)
        })
    }
}
