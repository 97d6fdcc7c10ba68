//! Compresses a picture to BC1, which GPUs read as a texture at 4 bits a pixel.

mod bc1;
mod search;
mod verify;

use dxtc_kernels::{self as kernels, WARPS};
use picture::{Cost, Input, Output, TestCard};
use sdk::{Flops, Sample, check, kernel, launch, module};
use std::{path::PathBuf, process::ExitCode};

/// What trying one cut takes.
const FLOPS_PER_CUT: f64 = 90.0;

/// Compresses a picture to BC1, also called DXT1.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    input: Input,
    /// Write the result to this .dds file, or decompressed to a .png, .jpg, .bmp, .pgm or .ppm file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> ExitCode {
    sdk::run(dxtc)
}

fn dxtc(args: Args, sample: &mut Sample) -> sdk::Result {
    let (output, dds) = Output::or_other(args.output.as_deref(), &["dds"])?;
    dds.zip(args.input.path())
        .map_or(Ok(()), |(dds, input)| dds.require_distinct("--input", input))?;
    let gpu = sample.open_device()?;
    let picture =
        args.input.read(&gpu, sample, TestCard::Colour(512, 512).emulated(160, 160), 8, &output)?;
    picture.note_rgb8_losses();
    let (width, height, pixels) = (picture.width, picture.height, picture.to_rgb8());
    let count = width.div_ceil(4) * height.div_ceil(4);
    println!("{gpu}\n\nPicture: {picture}; {count} blocks");

    let cuts = gpu.upload(&Vec::from_iter(search::cuts()))?;
    let (module, each) = (module!(gpu, dxtc_kernels)?, FLOPS_PER_CUT * cuts.len() as f64);
    let (compress, input, mut blocks) =
        (kernel!(module, kernels::compress)?, gpu.upload(&pixels)?, check::poisoned(count)?);
    let time = gpu.time(|| {
        // One launch, unless the card has a watchdog.
        gpu.launches(count.div_ceil(WARPS), Flops::F32(WARPS as f64 * each)).try_for_each(|part| {
            launch!(compress<<<part.len(), 32 * WARPS>>>(&input, width, &cuts, part.start * WARPS, &mut blocks))
        })
    })?;
    picture.report_rate("dxtc", time, sample);
    Cost { bytes: 56 * count, flops: each * count as f64 }.report(&gpu, time, sample)?;

    let blocks = blocks.as_host_vec()?;
    let [error, plain] = verify::errors(&pixels, [width, height], &blocks)?;
    println!(
        "RMS error: {error:.4}; with the corners of each block's bounding box as its endpoints, {plain:.4}"
    );
    sample.metric("rms_error", error, "1");
    match dds {
        Some(dds) => dds.write(|file| bc1::write_dds(file, [width, height], &blocks)),
        None if output.is_wanted() => output.write(&bc1::decompressed([width, height], &blocks)),
        None => Ok(()),
    }
}
