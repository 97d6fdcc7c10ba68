//! `--input`, and the test picture that stands in for it.

use crate::{MAX_PIXELS, Output, Picture, read, require_size, test_card};
use sdk::{Gpu, Result, Sample};
use std::path::PathBuf;

/// The flags of a sample that takes a picture and makes one.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Files {
    /// A PNG, JPEG, GIF, WebP, TIFF, BMP, PGM or PPM file of up to 268435456 pixels [default: a test picture]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The width of the test picture
    #[arg(long, conflicts_with = "input", value_parser = sdk::count(1..=MAX_PIXELS))]
    width: Option<usize>,
    /// The height of the test picture
    #[arg(long, conflicts_with = "input", value_parser = sdk::count(1..=MAX_PIXELS))]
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
        let needs = |values: u128| {
            (4 * values * u128::from(copies), 4 * values * u128::from(copies.max(3)))
        };
        if let Some(input) = &self.input {
            self.output.require_distinct("--input", input)?;
            return read::file("--input", input, &|width, height, planes| {
                require_size("--input", width, height)?;
                self.output.require_size(width, height)?;
                let (on_device, on_host) = needs((width * height * planes) as u128);
                gpu.require_memory("--input", on_device, on_host)
            });
        }

        let (usual, planes) = match default {
            TestCard::Grey(width, height) => ([width as u32, height as u32], 1),
            TestCard::Colour(width, height) => ([width as u32, height as u32], 3),
        };
        let given = [self.width, self.height].map(|side| side.map(|it| it as u32));
        let default = || sample.default_size(usual, [97, 61]);
        let [width, height] =
            self.output.fit_with(gpu, given, default, |pixels| needs(pixels * planes as u128))?;
        Ok(test_card::draw(width as usize, height as usize, planes, sample.seed()))
    }
}
