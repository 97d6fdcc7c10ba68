//! Reads a picture from a file, whose format is told by its content.

use crate::Picture;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, metadata::Orientation,
};
use sdk::{Error, Result};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek},
    path::Path,
};

const FORMATS: &str = "it is not a PNG, JPEG, BMP, PGM or PPM picture";

/// `admit` gets the width, the height and the planes, before any room is made for them.
pub fn file(path: &Path, admit: impl FnOnce(usize, usize, usize) -> Result) -> Result<Picture> {
    let unreadable = |why: &dyn std::fmt::Display| {
        let why = why.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        Error::new(format!("--input: cannot read {path:?}: {why}"))
    };
    let damaged = |error: ImageError| match error {
        ImageError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            unreadable(&"it is cut short")
        }
        error => unreadable(&error),
    };
    let mut decoder =
        open(path).map_err(|error| unreadable(&error))?.into_decoder().map_err(damaged)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let planes = usize::from(colour.channel_count());
    admit(width as usize, height as usize, planes)?;

    // A note about the picture that cannot be read is no reason to refuse the picture.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let profile = decoder.icc_profile().ok().flatten();
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);

    let (width, height) = (image.width() as usize, image.height() as usize);
    let (is_deep, values) = match (image.as_flat_samples_u8(), image.as_flat_samples_u16()) {
        (Some(bytes), _) => (false, to_planes(bytes.samples, planes, u8::MAX)),
        (_, Some(words)) => (true, to_planes(words.samples, planes, u16::MAX)),
        _ => return Err(unreadable(&FORMATS)),
    };
    Ok(Picture { width, height, values, is_deep, profile })
}

fn open(path: &Path) -> io::Result<ImageReader<BufReader<File>>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let guessed = ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
    let (format, mut file) = (guessed.format(), guessed.into_inner());
    let format = match format {
        Some(ImageFormat::Jpeg) if !reaches_its_end(&mut file).unwrap_or(false) => {
            return Err(io::Error::other("it is cut short"));
        }
        Some(
            known @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Bmp | ImageFormat::Pnm),
        ) => known,
        _ => return Err(io::Error::other(FORMATS)),
    };
    file.rewind()?;
    let mut reader = ImageReader::with_format(file, format);
    // The size has a limit of ours. This one is for the largest picture within it.
    let mut limits = Limits::default();
    limits.max_alloc = Some(16 * crate::MOST_PIXELS as u64);
    reader.limits(limits);
    Ok(reader)
}

/// Whether a JPEG has its end marker. Its decoder would make up the rest of a file that is cut short.
fn reaches_its_end(file: &mut BufReader<File>) -> io::Result<bool> {
    let byte = |file: &mut BufReader<File>| {
        let mut byte = [0];
        io::Read::read_exact(file, &mut byte).map(|()| byte[0])
    };
    loop {
        file.skip_until(0xff)?;
        let mut marker = byte(file)?;
        while marker == 0xff {
            marker = byte(file)?;
        }
        match marker {
            0xd9 => return Ok(true),
            0 | 1 | 0xd0..=0xd8 => {} // these have no segment
            // A segment may hold a thumbnail, with an end marker of its own.
            _ => {
                let length = u16::from_be_bytes([byte(file)?, byte(file)?]);
                file.seek_relative(length.saturating_sub(2).into())?;
            }
        }
    }
}

fn to_planes<T: Copy + Into<f32>>(samples: &[T], planes: usize, white: T) -> Vec<f32> {
    let has_alpha = planes.is_multiple_of(2);
    let mut values = Vec::with_capacity(samples.len());
    for plane in 0..planes {
        values.extend(samples.chunks_exact(planes).map(|pixel| {
            let share = |channel: usize| pixel[channel].into() / white.into();
            if has_alpha && plane < planes - 1 {
                share(plane) * share(planes - 1)
            } else {
                share(plane)
            }
        }));
    }
    values
}
