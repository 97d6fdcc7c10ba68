//! Blurs a picture with the mean of a square, as a pass along the rows and one down the columns.

use box_filter_kernels::{Lines, blur, fused};
use cust::prelude::DeviceBuffer;
use picture::{Cost, Files, Reference, TestCard};
use sdk::{Flops, Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Blurs a picture with a box filter.
#[derive(clap::Parser)]
struct Args {
    /// How many pixels on each side go into the mean
    #[arg(long, default_value_t = 14, value_parser = sdk::count(0..=1000usize))]
    radius: usize,
    /// How many times to blur. Three look like a Gaussian
    #[arg(long, default_value_t = 1, value_parser = sdk::count(1..=100usize))]
    passes: usize,
    /// Run the rows and the columns as two launches, with blocks of this size: a power of two from 32 to 1024
    /// [default: one launch, or above a radius of 64 blocks of 128]
    #[arg(long, value_parser = sdk::block_size)]
    threads: Option<u32>,
    /// The SDK needs this to run without a window
    #[arg(long, hide = true)]
    benchmark: bool,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    reference: Reference,
}

fn main() -> ExitCode {
    sdk::run(box_filter)
}

fn box_filter(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let reference = args.reference.read(&gpu, &args.files.output)?;
    let mut picture = args.files.read(&gpu, sample, TestCard::Colour(1024, 1024), 3)?;
    let (radius, len) = (args.radius, picture.values.len());
    println!("{gpu}\n\nPicture: {picture}; radius {radius}");
    let (module, stream) = (module!(gpu, box_filter_kernels)?, gpu.stream());
    let (blur, blur_square) = (kernel!(module, blur)?, kernel!(module, fused::blur_square)?);
    let (is_fused, threads) =
        (args.threads.is_none() && radius <= fused::MAX_RADIUS, args.threads.unwrap_or(128));
    let rows = Lines { len: picture.width, step: 1, radius };
    let columns = Lines { len: picture.height, step: picture.width, radius };
    let along = |lines: Lines, input: &DeviceBuffer<f32>, output: &mut DeviceBuffer<f32>| {
        // A launch takes whole rows, or whole planes of columns: all at once, unless there is a watchdog.
        let unit = lines.len * lines.step;
        let loads = lines.threads(unit) * (2 * radius + 1) + 2 * unit;
        gpu.launches(len / unit, Flops::F32(30.0 * loads as f64)).try_for_each(|units| {
            let part = units.start * unit..units.end * unit;
            let (input, mut output) = (input.index(part.clone()), output.index(part));
            let blocks = lines.threads(input.len()).div_ceil(threads as usize) as u32;
            // SAFETY: the slices are of two live buffers, which only this stream uses.
            unsafe { launch!(blur<<<blocks, threads, 0, stream>>>(&input, &mut output, lines)) }
        })
    };

    for pass in 1..=args.passes {
        let input = DeviceBuffer::from_slice(&picture.values)?;
        let (mut between, mut output) = (check::poisoned(len)?, check::poisoned(len)?);
        let mut work = || {
            if is_fused {
                let tiles = picture.width.div_ceil(fused::columns(radius))
                    * picture.height.div_ceil(fused::ROWS);
                let [width, height, radius] =
                    [picture.width, picture.height, radius].map(|it| it as u32);
                return launch!(blur_square<<<tiles * picture.planes(), fused::THREADS>>>(&input, &mut output, width, height, radius));
            }
            along(rows, &input, &mut between).and_then(|()| along(columns, &between, &mut output))
        };
        if pass == 1 {
            let time = gpu.time(work)?;
            picture.report_rate("boxFilter", time, sample);
            Cost { bytes: 8 * len, flops: 5.0 * len as f64 }.report(&gpu, time, sample)?
        } else {
            work()?
        }

        // The host adds up the whole square. A sliding sum gathers a rounding at each step.
        let (side, reach) = (2 * radius + 1, -(radius as isize)..=radius as isize);
        let expected = |plane, x, y| {
            let row = |j| reach.clone().map(|i| picture.clamped(plane, x + i, y + j)).sum::<f64>();
            reach.clone().map(row).sum::<f64>() / (side * side) as f64
        };
        let blurred = picture.with_values(output.as_host_vec()?);
        let tolerance = (side + rows.run()) as f64 * f64::from(f32::EPSILON);
        println!(
            "Pass {pass}, compared with the host: {}",
            blurred.check(tolerance, side * side * args.passes, expected)?
        );
        picture = blurred;
    }
    reference.compare(&picture)?;
    args.files.output.write(&picture)
}
