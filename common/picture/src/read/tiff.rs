//! Decodes a TIFF's first page. `image` refuses several common kinds: a palette, grey with alpha, and
//! JPEG compression in YCbCr.

use super::{Admit, Decoded, Failure, Outcome, Source, from_cmyk};
use crate::colour::ColourSpace;
use image::{DynamicImage, ImageBuffer, metadata::Orientation};
use std::io::{Cursor, Read, Seek};
use tiff::{
    ColorType, TiffError,
    decoder::{Decoder, DecodingResult, Limits},
    tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation, Tag},
};

impl From<TiffError> for Failure {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            error => Self::Unreadable(error.to_string()),
        }
    }
}

/// What a pixel's samples stand for.
enum Model {
    /// Grey or RGB, and then any alpha.
    Direct,
    /// As `Direct`, with the colours multiplied by the alpha.
    Premultiplied,
    Cmyk,
    YCbCr,
    /// An index into all the reds, then all the greens, then all the blues.
    Palette(Vec<u16>),
}

impl Model {
    /// Samples and channels run from 0 to 1.
    fn channels(&self, [a, b, c, d]: [f32; 4], planes: usize) -> [f32; 4] {
        match self {
            Self::Direct => [a, b, c, d],
            Self::Premultiplied if planes == 2 => [a / b, b, 0.0, 0.0],
            Self::Premultiplied => [a / d, b / d, c / d, d],
            Self::Cmyk => [a, b, c, 0.0].map(|ink| (1.0 - ink) * (1.0 - d)),
            Self::YCbCr => {
                let (blue, red) = (b - 128.0 / 255.0, c - 128.0 / 255.0);
                [a + 1.402 * red, a - 0.344_136 * blue - 0.714_136 * red, a + 1.772 * blue, 0.0]
            }
            Self::Palette(map) => {
                let (colours, last) = (map.len() / 3, map.len() / 3 - 1);
                let index = ((a * last as f32).round() as usize).min(last);
                [0, 1, 2, 0].map(|channel| f32::from(map[channel * colours + index]) / 65535.0)
            }
        }
    }
}

pub fn decode(source: &mut Source, admit: Admit) -> Outcome {
    let mut header = Decoder::new(&mut *source)?;
    let (width, height) = header.dimensions()?;
    let mut tag = |tag| header.get_tag_u16_vec(tag).unwrap_or_default();
    let (palette, orientation) = (tag(Tag::ColorMap), tag(Tag::Orientation));
    let is_indexed =
        tag(Tag::PhotometricInterpretation) == [PhotometricInterpretation::RGBPalette.to_u16()];
    let is_jpeg = tag(Tag::Compression) == [CompressionMethod::ModernJPEG.to_u16()];
    let alpha =
        match tag(Tag::ExtraSamples).first() == Some(&ExtraSamples::AssociatedAlpha.to_u16()) {
            true => Model::Premultiplied,
            false => Model::Direct,
        };
    let (model, planes) = match is_indexed && palette.len() >= 3 {
        true => (Model::Palette(palette), 3),
        false => match header.colortype()? {
            ColorType::Gray(_) => (Model::Direct, 1),
            ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } => (alpha, 2),
            ColorType::RGB(_) => (Model::Direct, 3),
            ColorType::RGBA(_) => (alpha, 4),
            ColorType::CMYK(_) => (Model::Cmyk, 3),
            ColorType::YCbCr(_) if is_jpeg => (Model::YCbCr, 3),
            other => {
                return Err(Failure::Unreadable(format!("a TIFF of {other:?} is not supported")));
            }
        },
    };
    admit(width as usize, height as usize, planes)?;
    let space = ColourSpace::of_profile(header.get_tag_u8_vec(Tag::IccProfile).ok());
    let (has_more, directory) = (header.more_images(), header.ifd_pointer().map_or(0, |it| it.0));

    let mut bytes = Vec::new();
    source.rewind()?;
    source.read_to_end(&mut bytes)?;
    if is_indexed {
        mark_as_grey(bytes.get_mut(directory as usize..).unwrap_or_default());
    }
    let samples = Samples::read(bytes)?;
    let mut words = Vec::with_capacity(width as usize * height as usize * planes);
    for (x, y) in (0..height as usize).flat_map(|y| (0..width as usize).map(move |x| (x, y))) {
        let channels = model.channels(samples.pixel(x, y).ok_or(Failure::CutShort)?, planes);
        // The cast clamps, and takes NaN to 0.
        words.extend(channels[..planes].iter().map(|share| (share * 65535.0 + 0.5) as u16));
    }
    let image = match planes {
        1 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageLuma16),
        2 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageLumaA16),
        3 => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageRgb16),
        _ => ImageBuffer::from_raw(width, height, words).map(DynamicImage::ImageRgba16),
    };

    let orientation =
        orientation.first().and_then(|&it| Orientation::from_exif(it.try_into().ok()?));
    let is_clamped = matches!(&samples.values, DecodingResult::F32(floats)
        if floats.iter().any(|value| !(0.0..=1.0).contains(value)));
    let decoded = Decoded {
        is_deep: samples.bits > 8,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        space,
        ..Decoded::new(image.ok_or(Failure::CutShort)?)
    }
    .noting(has_more, "it has several pages, and only the first is read")
    .noting(is_clamped, "its floating-point values are clamped to the range 0 to 1");
    Ok(if matches!(model, Model::Cmyk) { from_cmyk(decoded) } else { decoded })
}

/// The `tiff` crate refuses a palette, but decodes its indices if the directory calls them shades of grey.
fn mark_as_grey(directory: &mut [u8]) {
    // Tag 262, of one SHORT, with the value 3, in each byte order; and where that value is.
    for (entry, value) in
        [(b"\x06\x01\x03\0\x01\0\0\0\x03\0", 8), (b"\x01\x06\0\x03\0\0\0\x01\0\x03", 9)]
    {
        if let Some(at) = directory.windows(entry.len()).position(|it| it == entry) {
            directory[at + value] = PhotometricInterpretation::BlackIsZero.to_u16() as u8;
        }
    }
}

/// The samples as they are stored.
struct Samples {
    values: DecodingResult,
    bits: usize,
    channels: usize,
    /// In bits, from one column, row and channel to the next.
    strides: [usize; 3],
}

impl Samples {
    fn read(file: Vec<u8>) -> Outcome<Self> {
        let mut decoder = Decoder::new(Cursor::new(file))?.with_limits(Limits::unlimited());
        let (colour, mut values) = (decoder.colortype()?, DecodingResult::U8(Vec::new()));
        let (bits, channels) = (usize::from(colour.bit_depth()), usize::from(colour.num_samples()));
        let layout = decoder.read_image_to_buffer(&mut values)?;
        use DecodingResult::{F32, U8, U16};
        if !matches!((&values, bits), (U8(_), 1 | 2 | 4 | 8) | (U16(_), 16) | (F32(_), 32)) {
            let why =
                "a TIFF's samples must be unsigned, of 1, 2, 4, 8 or 16 bits, or 32-bit floats";
            return Err(Failure::Unreadable(why.into()));
        }
        let [row, plane] =
            [layout.row_stride, layout.plane_stride].map(|it| 8 * it.map_or(0, usize::from));
        let strides =
            if layout.planes > 1 { [bits, row, plane] } else { [bits * channels, row, bits] };
        Ok(Self { values, bits, channels, strides })
    }

    /// A pixel's first four samples, from 0 to 1.
    fn pixel(&self, x: usize, y: usize) -> Option<[f32; 4]> {
        let mut pixel = [0.0; 4];
        for (channel, sample) in pixel.iter_mut().enumerate().take(self.channels) {
            let bit = x * self.strides[0] + y * self.strides[1] + channel * self.strides[2];
            *sample = match &self.values {
                DecodingResult::U8(bytes) => {
                    let white = u8::MAX >> (8 - self.bits);
                    f32::from(bytes.get(bit / 8)? >> (8 - self.bits - bit % 8) & white)
                        / f32::from(white)
                }
                DecodingResult::U16(words) => f32::from(*words.get(bit / 16)?) / 65535.0,
                DecodingResult::F32(floats) => *floats.get(bit / 32)?,
                _ => return None,
            };
        }
        Some(pixel)
    }
}
