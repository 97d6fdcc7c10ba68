//! Finds the edges in a picture.

use cust::prelude::DeviceBuffer;
use picture::{Files, TestCard};
use sdk::{Sample, check, kernel, launch};
use sobel_filter_kernels::{SIDE, sobel};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(sobel_filter_kernels);

/// Finds the edges in a picture with Sobel's operator.
#[derive(clap::Parser)]
struct Args {
    /// How bright the edges are drawn. At 0.25, a step from black to white is white
    #[arg(long, default_value_t = 0.5, value_parser = sdk::real(0.0..=100.0))]
    scale: f64,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(sobel_filter)
}

fn sobel_filter(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let picture = args.files.read(&gpu, sample, TestCard::Grey(1024, 1024), 2)?.grey();
    println!("{gpu}\n\nPicture: {picture}");
    let (input, mut output) =
        (DeviceBuffer::from_slice(&picture.values)?, check::poisoned(picture.pixels())?);

    let module = gpu.load(PTX)?;
    let (sobel, stream) = (kernel!(module, sobel)?, gpu.stream());
    let (width, height) = (picture.width as u32, picture.height as u32);
    let blocks = width.div_ceil(SIDE) * height.div_ceil(SIDE);
    // SAFETY: both buffers have the picture's size, and each tile has a block.
    let time = gpu.time(|| unsafe {
        launch!(sobel<<<blocks, (SIDE, SIDE), 0, stream>>>(&input, &mut output, width, height, args.scale as f32))
    })?;
    picture.report_rate("SobelFilter", time, sample);

    let expected = |_, x: isize, y: isize| {
        let slope = |difference: &dyn Fn(isize) -> f64| {
            difference(-1) + 2.0 * difference(0) + difference(1)
        };
        let dx = slope(&|j| picture.clamped(0, x + 1, y + j) - picture.clamped(0, x - 1, y + j));
        let dy = slope(&|i| picture.clamped(0, x + i, y + 1) - picture.clamped(0, x + i, y - 1));
        args.scale * dx.hypot(dy)
    };
    let edges = picture.with_values(output.as_host_vec()?);
    println!("Compared with the host: {}", edges.check(4e-6 * args.scale, 64, expected)?);
    args.files.output.write(&edges)
}
