//! Decodes a JPEG in strict mode. `image` uses the same decoder in its lenient mode, which fills what
//! is missing from a damaged file with grey.

use super::{Admit, Decoded, Failure, Outcome, Source, from_cmyk};
use crate::colour::ColourSpace;
use image::{DynamicImage, ImageBuffer, metadata::Orientation};
use zune_jpeg::{
    JpegDecoder,
    errors::DecodeErrors,
    zune_core::{colorspace::ColorSpace, options::DecoderOptions},
};

impl From<DecodeErrors> for Failure {
    fn from(error: DecodeErrors) -> Self {
        match error {
            error if error.is_recoverable_eof() => Self::CutShort,
            DecodeErrors::Unsupported(_) => Self::Unreadable(error.to_string()),
            error => Self::Unreadable(format!("it is cut short or damaged: {error}")),
        }
    }
}

pub fn decode(source: &mut Source, admit: Admit) -> Outcome {
    // The headers are read leniently: cameras leave padding between them, and it costs no pixel.
    let lenient = DecoderOptions::default().set_strict_mode(false);
    let lenient = lenient.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(source, lenient);
    decoder.decode_headers()?;
    let ((width, height), stored) =
        decoder.dimensions().zip(decoder.input_colorspace()).ok_or(Failure::CutShort)?;
    let wanted = if stored == ColorSpace::Luma { stored } else { ColorSpace::RGB };
    admit(width, height, wanted.num_components())?;

    decoder.set_options(lenient.set_strict_mode(true).jpeg_set_out_colorspace(wanted));
    let (bytes, width, height) = (decoder.decode()?, width as u32, height as u32);
    let image = match wanted {
        ColorSpace::Luma => {
            ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLuma8)
        }
        _ => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgb8),
    };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let decoded = Decoded {
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        space: ColourSpace::of_profile(decoder.icc_profile()),
        ..Decoded::new(image.ok_or(Failure::CutShort)?)
    };
    Ok(if matches!(stored, ColorSpace::CMYK | ColorSpace::YCCK) {
        from_cmyk(decoded)
    } else {
        decoded
    })
}
