//! The output formats: what each can hold, and how a picture becomes its bytes.

use crate::Picture;
use image::{
    ExtendedColorType, ImageEncoder,
    codecs::{bmp::BmpEncoder, jpeg::JpegEncoder},
};
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Jpeg,
    Bmp,
    Pgm,
    Ppm,
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "bmp" => Self::Bmp,
            "pgm" => Self::Pgm,
            "ppm" => Self::Ppm,
            _ => return None,
        })
    }

    /// The most pixels on a side. A BMP's header could say more, but decoders refuse it.
    pub fn max_side(self) -> usize {
        if matches!(self, Self::Jpeg | Self::Bmp) { u16::MAX.into() } else { usize::MAX }
    }

    fn has_alpha(self) -> bool {
        matches!(self, Self::Png | Self::Bmp)
    }

    fn has_16_bits(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Bmp)
    }

    fn profile(self, picture: &Picture) -> Option<&[u8]> {
        let profile = picture.space.profile_for(picture.planes() >= 3);
        profile.filter(|_| matches!(self, Self::Png | Self::Jpeg))
    }

    /// What the picture has and this format's file will not, in words.
    pub fn losses(self, picture: &Picture) -> Vec<String> {
        let mut losses = Vec::new();
        if !self.has_alpha() && picture.has_transparency() {
            losses.push("this format has no alpha, so the picture is shown on white".into());
        }
        if !self.has_16_bits() && picture.is_deep {
            losses.push("this format has 8 bits a value, so the input's 16 are rounded".into());
        }
        let loses_profile = picture.space.profile.is_some() && self.profile(picture).is_none();
        let chunks = picture.space.telling_chunks().filter(|_| self != Self::Png);
        for name in loses_profile.then_some("ICC profile").into_iter().chain(chunks) {
            losses.push(format!("the input's {name} is dropped, so colours may shift"));
        }
        losses
    }

    pub fn encode(self, picture: &Picture, file: &mut dyn Write) -> io::Result<()> {
        if !(1..=4).contains(&picture.planes()) {
            return Err(io::Error::other("the picture does not have 1 to 4 planes"));
        }
        let (width, height) = (picture.width as u32, picture.height as u32);
        let is_deep = picture.is_deep && self.has_16_bits();
        match self {
            Self::Png => Ok(png(picture, file)?),
            Self::Jpeg => {
                let mut encoder = JpegEncoder::new_with_quality(file, 92);
                if let Some(profile) = self.profile(picture) {
                    encoder.set_icc_profile(profile.to_vec()).map_err(io::Error::other)?;
                }
                let bytes = interleaved(picture, false, false);
                let kind = if picture.planes() < 3 {
                    ExtendedColorType::L8
                } else {
                    ExtendedColorType::Rgb8
                };
                encoder.write_image(&bytes, width, height, kind).map_err(io::Error::other)
            }
            Self::Bmp => {
                let bytes = interleaved(picture, true, false);
                let (bytes, kind) = match picture.planes() {
                    1 => (bytes, ExtendedColorType::L8),
                    // Only colour can have alpha.
                    2 => {
                        let pixels =
                            bytes.chunks_exact(2).flat_map(|it| [it[0], it[0], it[0], it[1]]);
                        (pixels.collect(), ExtendedColorType::Rgba8)
                    }
                    3 => (bytes, ExtendedColorType::Rgb8),
                    _ => (bytes, ExtendedColorType::Rgba8),
                };
                let mut file = file;
                BmpEncoder::new(&mut file)
                    .write_image(&bytes, width, height, kind)
                    .map_err(io::Error::other)
            }
            Self::Pgm | Self::Ppm => {
                let (magic, white) = (if self == Self::Pgm { "P5" } else { "P6" }, white(is_deep));
                writeln!(file, "{magic}\n{width} {height}\n{white}")?;
                match (self, picture.planes() < 3) {
                    (Self::Pgm, false) => {
                        file.write_all(&interleaved(&picture.grey_on_white(), false, is_deep))
                    }
                    (Self::Ppm, true) => (interleaved(picture, false, is_deep)
                        .chunks(1 + usize::from(is_deep)))
                    .try_for_each(|grey| (0..3).try_for_each(|_| file.write_all(grey))),
                    _ => file.write_all(&interleaved(picture, false, is_deep)),
                }
            }
        }
    }
}

fn png(picture: &Picture, file: &mut dyn Write) -> Result<(), png::EncodingError> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let mut info = png::Info::with_size(picture.width as u32, picture.height as u32);
    info.color_type = [Grayscale, GrayscaleAlpha, Rgb, Rgba][picture.planes() - 1];
    info.bit_depth = if picture.is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight };
    info.icc_profile = Format::Png.profile(picture).map(Into::into);
    info.source_gamma = picture.space.gamma;
    info.source_chromaticities = picture.space.chromaticities;
    let mut encoder = png::Encoder::with_info(file, info)?;
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Adaptive);
    let mut writer = encoder.write_header()?;
    if let Some(code_points) = picture.space.code_points {
        writer.write_chunk(png::chunk::cICP, &code_points)?;
    }
    writer.write_image_data(&interleaved(picture, true, picture.is_deep))?;
    writer.finish()
}

fn white(is_deep: bool) -> u16 {
    if is_deep { u16::MAX } else { u8::MAX.into() }
}

/// The pixels one after another, as bytes or big-endian words. Without its alpha, the picture is on white.
pub fn interleaved(picture: &Picture, keeps_alpha: bool, is_deep: bool) -> Vec<u8> {
    let (pixels, colours, white) = (picture.pixels(), picture.colours(), f32::from(white(is_deep)));
    let mut bytes = Vec::with_capacity(picture.values.len() << u8::from(is_deep));
    let alphas = picture.alpha();
    for at in 0..pixels {
        let alpha = alphas.map_or(1.0, |alphas| alphas[at].clamp(0.0, 1.0));
        let mut push = |value: f32| {
            let [high, low] = ((value.clamp(0.0, 1.0) * white + 0.5) as u16).to_be_bytes();
            if is_deep { bytes.extend([high, low]) } else { bytes.push(low) }
        };
        // Dividing by an alpha that rounds to 0 would only magnify a filter's rounding errors.
        let divides = keeps_alpha && alpha * white >= 0.5;
        for value in (0..colours).map(|plane| picture.values[plane * pixels + at]) {
            push(if divides { value / alpha } else { value + (1.0 - alpha) });
        }
        if keeps_alpha && alphas.is_some() {
            push(alpha);
        }
    }
    bytes
}
