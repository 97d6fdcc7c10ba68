//! Reads a picture from a file, whose format is told by its content.

mod jpeg;
mod tiff;

use crate::{Picture, colour::ColourSpace};
use image::{
    AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
    codecs::{
        bmp::BmpDecoder, gif::GifDecoder, png::PngDecoder, pnm::PnmDecoder, webp::WebPDecoder,
    },
    metadata::Orientation,
};
use sdk::{Error, Result};
use std::{
    fs::File,
    io::{self, BufReader, Seek},
    os::unix::fs::FileExt,
    path::Path,
};

const FORMATS: &str = "it is not a PNG, JPEG, GIF, WebP, TIFF, BMP, PGM or PPM picture";
const FIRST_FRAME: &str = "it is an animation, and only its first frame is read";
const CMYK: &str = "it is CMYK, and becomes RGB by a plain formula, so its colours may shift";

type Source = BufReader<File>;

/// Gets the width, the height and the planes, before any memory is allocated for them.
type Admit<'a> = &'a dyn Fn(usize, usize, usize) -> Result;

/// What a format's decoder gives.
struct Decoded {
    image: DynamicImage,
    /// Whether the file has more than 8 bits a value.
    is_deep: bool,
    orientation: Orientation,
    space: ColourSpace,
    /// What the file has and the picture loses.
    notes: Vec<&'static str>,
}

impl Decoded {
    fn new(image: DynamicImage) -> Self {
        let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
        let (orientation, space) = (Orientation::NoTransforms, ColourSpace::default());
        Self { image, is_deep, orientation, space, notes: Vec::new() }
    }

    fn noting(mut self, applies: bool, note: &'static str) -> Self {
        self.notes.extend(applies.then_some(note));
        self
    }
}

enum Failure {
    /// [`Admit`] refused the size.
    Refused(Error),
    CutShort,
    Unreadable(String),
}

type Outcome<T = Decoded> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

impl From<ImageError> for Failure {
    fn from(error: ImageError) -> Self {
        // The decoders tell these faults from others only by their words.
        let words = error.to_string();
        match error {
            ImageError::IoError(error) => error.into(),
            _ if words.contains("Not enough data") => Self::CutShort,
            _ if words.contains("soft limit") => {
                Self::Unreadable("a BMP may have at most 65535 pixels a side".into())
            }
            _ if matches!(error, ImageError::Limits(_)) || words.contains("Image dimensions") => {
                Self::Unreadable(format!("it must have 1 to {} pixels", crate::MAX_PIXELS))
            }
            _ => Self::Unreadable(words),
        }
    }
}

/// The picture in the file that a `flag` names. What it cannot keep is noted on stderr.
pub fn file(flag: &str, path: &Path, admit: Admit) -> Result<Picture> {
    let Decoded { mut image, is_deep, orientation, space, notes } =
        decode(path, admit).map_err(|failure| {
            let why = match failure {
                Failure::Refused(error) => return error,
                Failure::CutShort => "it is cut short".into(),
                Failure::Unreadable(why) => why.split_whitespace().collect::<Vec<_>>().join(" "),
            };
            Error::new(format!("{flag}: cannot read {path:?}: {why}"))
        })?;
    notes.iter().for_each(|note| eprintln!("note: {flag}: {note}"));
    image.apply_orientation(orientation);

    let (width, height) = (image.width() as usize, image.height() as usize);
    let planes = usize::from(image.color().channel_count());
    let values = match image.as_flat_samples_u16() {
        Some(words) => to_planes(words.samples, planes, u16::MAX),
        None => to_planes(image.as_bytes(), planes, u8::MAX),
    };
    Ok(Picture { width, height, values, is_deep, space })
}

fn decode(path: &Path, admit: Admit) -> Outcome {
    if !path.metadata()?.is_file() {
        return Err(Failure::Unreadable("it is not a regular file".into()));
    }
    let guessed = ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
    let (format, mut source) = (guessed.format(), guessed.into_inner());
    match format {
        Some(ImageFormat::Png) => png(&mut source, admit),
        Some(ImageFormat::Jpeg) => jpeg::decode(&mut source, admit),
        Some(ImageFormat::Gif) => gif(&mut source, admit),
        Some(ImageFormat::WebP) => webp(&mut source, admit),
        Some(ImageFormat::Tiff) => tiff::decode(&mut source, admit),
        Some(ImageFormat::Bmp) => bmp(&mut source, admit),
        Some(ImageFormat::Pnm) => still(PnmDecoder::new(&mut source)?, admit),
        _ if path.metadata()?.len() == 0 => Err(Failure::Unreadable("it is empty".into())),
        _ => Err(Failure::Unreadable(FORMATS.into())),
    }
}

fn admit_header(decoder: &impl ImageDecoder, admit: Admit) -> Result {
    let (width, height) = decoder.dimensions();
    admit(width as usize, height as usize, decoder.color_type().channel_count().into())
}

fn still(mut decoder: impl ImageDecoder, admit: Admit) -> Outcome {
    admit_header(&decoder, admit)?;
    // Metadata that cannot be read is no reason to refuse the picture.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let space = ColourSpace::of_profile(decoder.icc_profile().ok().flatten());
    Ok(Decoded { orientation, space, ..Decoded::new(DynamicImage::from_decoder(decoder)?) })
}

fn png(source: &mut Source, admit: Admit) -> Outcome {
    // The size has a limit of ours. This one is for the largest picture within it.
    let mut limits = Limits::default();
    limits.max_alloc = Some(16 * crate::MAX_PIXELS as u64);
    let mut decoded = still(PngDecoder::with_limits(&mut *source, limits)?, admit)?;
    // `image` does not pass on the other chunks that define the colours.
    source.rewind()?;
    let header = png::Decoder::new_with_limits(source, png::Limits { bytes: usize::MAX });
    let header = header.read_info().map_err(io::Error::from)?;
    decoded.space.add_chunks(header.info());
    let frames = header.info().animation_control.map_or(1, |it| it.num_frames);
    Ok(decoded.noting(frames > 1, FIRST_FRAME))
}

fn gif(source: &mut Source, admit: Admit) -> Outcome {
    let mut decoder = GifDecoder::new(source)?;
    admit_header(&decoder, admit)?;
    let space = ColourSpace::of_profile(decoder.icc_profile().ok().flatten());
    let mut frames = decoder.into_frames();
    let first = frames.next().ok_or(Failure::CutShort)??.into_buffer();
    // The decoder gives every GIF an alpha channel.
    let image = match first.pixels().all(|pixel| pixel[3] == u8::MAX) {
        true => DynamicImage::from(first).into_rgb8().into(),
        false => first.into(),
    };
    let has_more = frames.next().is_some_and(|frame| frame.is_ok());
    Ok(Decoded { space, ..Decoded::new(image) }.noting(has_more, FIRST_FRAME))
}

fn webp(source: &mut Source, admit: Admit) -> Outcome {
    // The header has the length of the rest. The decoder would make up the end of a lossy picture.
    if 8 + u64::from(word_at(source, 4)?) > source.get_ref().metadata()?.len() {
        return Err(Failure::CutShort);
    }
    let decoder = WebPDecoder::new(source)?;
    let is_animated = decoder.has_animation();
    Ok(still(decoder, admit)?.noting(is_animated, FIRST_FRAME))
}

fn bmp(source: &mut Source, admit: Admit) -> Outcome {
    const V5_HEADER_BYTES: u32 = 124;
    let decoded = still(BmpDecoder::new(&mut *source)?, admit)?;
    let has_profile = word_at(source, 14)? == V5_HEADER_BYTES
        && matches!(&word_at(source, 70)?.to_be_bytes(), b"MBED" | b"LINK");
    Ok(decoded.noting(has_profile, "a BMP's ICC profile is dropped, so its colours may shift"))
}

fn word_at(source: &Source, offset: u64) -> io::Result<u32> {
    let mut bytes = [0; 4];
    source.get_ref().read_exact_at(&mut bytes, offset).map(|()| u32::from_le_bytes(bytes))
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

/// Marks a picture that was CMYK, whose profile does not describe the RGB values.
fn from_cmyk(mut decoded: Decoded) -> Decoded {
    let had_profile = decoded.space.profile.take().is_some();
    decoded.noting(true, CMYK).noting(had_profile, "its CMYK ICC profile is dropped")
}
