//! Writes a picture to a file, whole or not at all.

use crate::Picture;
use image::{
    DynamicImage, ImageBuffer, ImageEncoder, ImageResult,
    codecs::{bmp::BmpEncoder, jpeg::JpegEncoder, png::PngEncoder},
};
use sdk::{Error, Result};
use std::{
    fs::{self, File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// The flag of a sample that makes a picture.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Output {
    /// Write the result to this .png, .jpg, .bmp, .pgm or .ppm file
    #[arg(long = "output", id = "output", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Png,
    Jpeg,
    Bmp,
    Pgm,
    Ppm,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        Ok(match &*extension(path) {
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "bmp" => Self::Bmp,
            "pgm" => Self::Pgm,
            "ppm" => Self::Ppm,
            _ => return Err(failure(path, &"it must end in .png, .jpg, .bmp, .pgm or .ppm")),
        })
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn failure(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::new(format!("--output: cannot write {path:?}: {why}"))
}

impl Output {
    /// Fails now, and not after the work, if the file could not be written.
    pub fn require_usable(&self) -> Result {
        let Some(path) = &self.path else { return Ok(()) };
        Format::of(path)?;
        draft(path).map(drop).map_err(|error| failure(path, &error))
    }

    /// Writes the picture if the flag was given. A format without alpha shows it on white, and one
    /// without 16 bits rounds it to 8.
    pub fn write(&self, picture: &Picture) -> Result {
        let Some(path) = &self.path else { return Ok(()) };
        let format = Format::of(path)?;
        whole(path, |file| encode(picture, format, file))
    }
}

/// A hidden file beside the one that `path` leads to, and that one's own path.
pub(crate) fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let (path, existing) = (path.canonicalize().unwrap_or(path.into()), path.metadata().ok());
    if existing.as_ref().is_some_and(|it| !it.is_file() || it.permissions().readonly()) {
        return Err(io::Error::other("it exists, and is not a file that may be written"));
    }
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    let draft = builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    let draft = draft.map_err(|error| io::Error::from(error.kind()))?;
    existing.map_or(Ok(()), |it| fs::set_permissions(draft.path(), it.permissions()))?;
    Ok((draft, path))
}

/// The file gets its name only once it is complete.
pub(crate) fn whole(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> ImageResult<()>,
) -> Result {
    let attempt = || -> ImageResult<()> {
        let (draft, target) = draft(path)?;
        let mut file = BufWriter::new(draft.as_file());
        fill(&mut file)?;
        file.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        Ok(draft.persist(target).map(drop).map_err(io::Error::from)?)
    };
    attempt().map_err(|error| failure(path, &error))?;
    println!("Wrote {}", path.display());
    Ok(())
}

/// The pixels one after another, as whole numbers up to `white`.
pub(crate) fn interleaved<T>(
    picture: &Picture,
    keeps_alpha: bool,
    white: f32,
    convert: impl Fn(f32) -> T,
) -> Vec<T> {
    let (pixels, planes) = (picture.pixels(), picture.planes());
    let (colours, has_alpha) = (if planes < 3 { 1 } else { 3 }, planes.is_multiple_of(2));
    let mut samples = Vec::with_capacity(picture.values.len());
    for at in 0..pixels {
        let alpha =
            if has_alpha { picture.values[colours * pixels + at].clamp(0.0, 1.0) } else { 1.0 };
        let mut push = |value: f32| samples.push(convert(value.clamp(0.0, 1.0) * white + 0.5));
        for value in (0..colours).map(|plane| picture.values[plane * pixels + at]) {
            push(if keeps_alpha && alpha > 0.0 { value / alpha } else { value + 1.0 - alpha });
        }
        if has_alpha && keeps_alpha {
            push(alpha);
        }
    }
    samples
}

fn to_image(picture: &Picture, keeps_alpha: bool, is_deep: bool) -> Option<DynamicImage> {
    let (width, height) = (picture.width as u32, picture.height as u32);
    let channels =
        picture.planes() - usize::from(!keeps_alpha && picture.planes().is_multiple_of(2));
    let bytes = || interleaved(picture, keeps_alpha, 255.0, |value| value as u8);
    let words = || interleaved(picture, keeps_alpha, 65535.0, |value| value as u16);
    Some(match (channels, is_deep) {
        (1, false) => DynamicImage::ImageLuma8(ImageBuffer::from_raw(width, height, bytes())?),
        (2, false) => DynamicImage::ImageLumaA8(ImageBuffer::from_raw(width, height, bytes())?),
        (3, false) => DynamicImage::ImageRgb8(ImageBuffer::from_raw(width, height, bytes())?),
        (4, false) => DynamicImage::ImageRgba8(ImageBuffer::from_raw(width, height, bytes())?),
        (1, true) => DynamicImage::ImageLuma16(ImageBuffer::from_raw(width, height, words())?),
        (2, true) => DynamicImage::ImageLumaA16(ImageBuffer::from_raw(width, height, words())?),
        (3, true) => DynamicImage::ImageRgb16(ImageBuffer::from_raw(width, height, words())?),
        (4, true) => DynamicImage::ImageRgba16(ImageBuffer::from_raw(width, height, words())?),
        _ => return None,
    })
}

fn encode(picture: &Picture, format: Format, file: &mut impl Write) -> ImageResult<()> {
    let is_deep = picture.is_deep && !matches!(format, Format::Jpeg | Format::Bmp);
    let image = to_image(picture, matches!(format, Format::Png | Format::Bmp), is_deep);
    let image = image.ok_or_else(|| io::Error::other("the picture does not have 1 to 4 planes"))?;
    // A profile names the kind of values that it is for.
    let kind = if image.color().has_color() { b"RGB " } else { b"GRAY" };
    let profile = picture.profile.clone().filter(|profile| profile.get(16..20) == Some(kind));
    match format {
        Format::Png => with_profile(&image, PngEncoder::new(file), profile),
        Format::Jpeg => with_profile(&image, JpegEncoder::new_with_quality(file, 92), profile),
        Format::Bmp if image.color().has_alpha() => {
            image.to_rgba8().write_with_encoder(BmpEncoder::new(file))
        }
        Format::Bmp => image.write_with_encoder(BmpEncoder::new(file)),
        Format::Pgm | Format::Ppm => {
            let big_endian =
                |words: Vec<u16>| words.into_iter().flat_map(u16::to_be_bytes).collect();
            let (magic, bytes) = match (format, is_deep) {
                (Format::Pgm, false) => ("P5", image.into_luma8().into_raw()),
                (Format::Pgm, true) => ("P5", big_endian(image.into_luma16().into_raw())),
                (_, false) => ("P6", image.into_rgb8().into_raw()),
                (_, true) => ("P6", big_endian(image.into_rgb16().into_raw())),
            };
            writeln!(
                file,
                "{magic}\n{} {}\n{}",
                picture.width,
                picture.height,
                if is_deep { 65535 } else { 255 }
            )?;
            Ok(file.write_all(&bytes)?)
        }
    }
}

fn with_profile(
    image: &DynamicImage,
    mut encoder: impl ImageEncoder,
    profile: Option<Vec<u8>>,
) -> ImageResult<()> {
    profile
        .map_or(Ok(()), |profile| encoder.set_icc_profile(profile))
        .map_err(image::ImageError::Unsupported)?;
    image.write_with_encoder(encoder)
}
