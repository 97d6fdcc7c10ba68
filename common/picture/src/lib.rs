//! The pictures that samples work on: `--input` and `--output`, and a test picture.
//!
//! A [`Picture`] is planes of `f32`s, whatever its file was, so a kernel has one case to handle.

mod animation;
mod read;
mod test_card;
mod write;

pub use animation::Animation;
pub use write::Output;

use sdk::{Error, Gpu, Result, Sample};
use std::{os::unix::fs::MetadataExt, path::PathBuf, time::Duration};

/// The most pixels that a picture may have.
pub const MOST_PIXELS: usize = 1 << 28;

/// A picture, as one plane for each channel.
#[derive(Clone, Debug)]
pub struct Picture {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// Grey, or red, green and blue, and then any alpha. Each plane is row by row from the top, with
    /// values from 0 to 1. Colours are multiplied by their alpha, so that a blend of pixels is right.
    pub values: Vec<f32>,
    /// Whether a file should keep 16 bits of each value.
    is_deep: bool,
    /// The ICC profile that says which colours the values stand for.
    profile: Option<Vec<u8>>,
}

impl Picture {
    /// One whose `values` are 1 to 4 planes of that size.
    pub fn new(width: usize, height: usize, values: Vec<f32>) -> Self {
        Self { width, height, values, is_deep: false, profile: None }
    }

    /// One of the same size and depth, with other `values`: perhaps in fewer planes.
    #[must_use]
    pub fn with_values(&self, values: Vec<f32>) -> Self {
        Self { values, profile: self.profile.clone(), ..*self }
    }

    /// The values of one plane.
    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// How many planes it has.
    pub fn planes(&self) -> usize {
        self.values.len() / self.pixels()
    }

    /// The value at a place, or at the nearest one inside the picture.
    pub fn clamped(&self, plane: usize, x: isize, y: isize) -> f64 {
        let (x, y) = (x.clamp(0, self.width as isize - 1), y.clamp(0, self.height as isize - 1));
        self.values[(plane * self.height + y as usize) * self.width + x as usize].into()
    }

    /// Its brightness, in one plane. What is transparent is dark.
    #[must_use]
    pub fn grey(&self) -> Self {
        let weights: &[f32] = if self.planes() < 3 { &[1.0] } else { &[0.2126, 0.7152, 0.0722] };
        let mut grey = vec![0.0; self.pixels()];
        for (plane, weight) in self.values.chunks(self.pixels()).zip(weights) {
            grey.iter_mut().zip(plane).for_each(|(sum, value)| *sum += weight * value);
        }
        self.with_values(grey)
    }

    /// Prints the SDK's line about a filter's speed on this picture, and adds that to the JSON report.
    pub fn report_rate(&self, filter: &str, time: Duration, sample: &mut Sample) {
        let rate = 1e3 * sample.billions("performance", self.pixels() as f64, time, "Gpixels/s");
        let seconds = sample.milliseconds("time", time) / 1e3;
        println!(
            "{filter}, Throughput = {rate:.4} MPixels/sec, Time = {seconds:.5} s, Size = {} Pixels",
            self.pixels()
        );
    }

    /// Fails unless its values are within `tolerance` of `expected(plane, x, y)`, each of which costs
    /// about `cost` operations. If that is too slow for all, it takes some spread over the picture and
    /// its edges, and requires only that the others were written. Returns how it checked, in words.
    pub fn check(
        &self,
        tolerance: f64,
        cost: usize,
        expected: impl Fn(usize, isize, isize) -> f64,
    ) -> Result<String> {
        if let Some(at) = self.values.iter().position(|value| !value.is_finite()) {
            return Err(Error::new(format!("the picture[{at}] is {}", self.values[at])));
        }
        let (width, height, planes) = (self.width, self.height, self.planes());
        let places = sdk::check::places([width, height, planes], cost);
        let count = places.len();
        let values = places.map(|at| {
            let (plane, x, y) = (at / (width * height), at % width, at / width % height);
            (at, self.values[at].into(), expected(plane, x as isize, y as isize))
        });
        sdk::check::close_at("the picture", values, tolerance)?;
        Ok(match count == self.values.len() {
            true => "every value".into(),
            false => format!("{count} edge and scattered values"),
        })
    }
}

impl std::fmt::Display for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = ["grey", "grey with alpha", "colour", "colour with alpha"]
            .get(self.planes().wrapping_sub(1));
        write!(f, "{} x {}, {}", self.width, self.height, kind.unwrap_or(&"empty"))
    }
}

/// The flags of a sample that takes a picture and makes one.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Files {
    /// A PNG, JPEG, BMP, PGM or PPM file of up to 268435456 pixels [default: a test picture]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The width of the test picture
    #[arg(long, conflicts_with = "input", value_parser = sdk::count(1..=MOST_PIXELS))]
    width: Option<usize>,
    /// The height of the test picture
    #[arg(long, conflicts_with = "input", value_parser = sdk::count(1..=MOST_PIXELS))]
    height: Option<usize>,
    /// Where the result goes.
    #[command(flatten)]
    pub output: Output,
}

/// The test picture that a sample takes by default.
#[derive(Clone, Copy, Debug)]
pub enum TestCard {
    /// One plane of this width and height.
    Grey(usize, usize),
    /// Three planes.
    Colour(usize, usize),
}

impl Files {
    /// The `--input`, or else a test picture. It first makes sure that the output can be written, and
    /// that there is room for this many `copies` of the picture on the device and on the host.
    pub fn read(
        &self,
        gpu: &Gpu,
        sample: &Sample,
        default: TestCard,
        copies: u32,
    ) -> Result<Picture> {
        self.output.require_usable()?;
        let require_room = |flags: &str, width: usize, height: usize, planes: usize| {
            require_size(flags, width, height)?;
            let bytes = (width * height * planes * size_of::<f32>()) as u128;
            gpu.require_memory(flags, bytes * u128::from(copies), bytes * u128::from(copies.max(3)))
        };
        let Some(input) = &self.input else {
            let (width, height, planes) = match default {
                TestCard::Grey(width, height) => (width, height, 1),
                TestCard::Colour(width, height) => (width, height, 3),
            };
            let (width, height) = sample.default_size((width, height), (97, 61));
            let (width, height) = (self.width.unwrap_or(width), self.height.unwrap_or(height));
            require_room("--width and --height", width, height, planes)?;
            return Ok(test_card::draw(width, height, planes, sample.seed()));
        };

        let identity = |path: &PathBuf| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        if identity(input)
            .is_some_and(|it| self.output.path.as_ref().and_then(identity) == Some(it))
        {
            return Err(Error::new("--output is the same file as --input"));
        }
        read::file(input, |width, height, planes| require_room("--input", width, height, planes))
    }
}

/// Refuses a picture of more than [`MOST_PIXELS`]. `flags` names what set its size.
pub fn require_size(flags: &str, width: usize, height: usize) -> Result {
    match width.checked_mul(height) {
        Some(1..=MOST_PIXELS) => Ok(()),
        _ => Err(Error::new(format!(
            "{flags}: the picture is {width} x {height}; it must have 1 to {MOST_PIXELS} pixels"
        ))),
    }
}
