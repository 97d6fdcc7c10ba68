//! Times the same work on structs that differ only in their alignment.

use aligned_types_kernels::*;
use cust::{
    memory::DeviceSlice,
    prelude::{DeviceBuffer, Module},
};
use sdk::{Gpu, Sample, check, kernel, launch};
use std::{any::type_name, process::ExitCode};

const PTX: &str = sdk::ptx!(aligned_types_kernels);
const THREADS: u32 = 256;

/// Inverts pixels of several types, and reports the rate for each.
#[derive(clap::Parser)]
struct Args {
    /// The size of the input [default: 50000000]
    #[arg(long, value_parser = sdk::count(16..=1usize << 40))]
    bytes: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(aligned_types)
}

fn aligned_types(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let len = gpu.fit(
        "--bytes",
        args.bytes,
        || sample.default_size(50_000_000, 10_007),
        |len| (2 * len, 2 * len),
    )?;
    println!("{gpu}\n\n{:<16}{:>6}{:>11}{:>12}", "Type", "Size", "Alignment", "GB/s");
    let bytes = sample.random(len, 0..=u8::MAX);
    let (input, module) = (DeviceBuffer::from_slice(&bytes)?, gpu.load(PTX)?);
    for run in [
        run::<Grey8>,
        run::<Rgba8>,
        run::<Rgba8Aligned>,
        run::<La32>,
        run::<La32Aligned>,
        run::<Rgb32>,
        run::<Rgb32Aligned>,
        run::<Rgba32>,
        run::<Rgba32Aligned>,
    ] {
        let (name, rate) = run(&gpu, &module, &bytes, &input)?;
        sample.metric(name, rate, "GB/s");
    }
    Ok(())
}

/// Takes the `bytes`, which are also the `input`, as pixels. Returns their type's name and its rate.
fn run<P: Pixel>(
    gpu: &Gpu,
    module: &Module,
    bytes: &[u8],
    input: &DeviceBuffer<u8>,
) -> sdk::Result<(&'static str, f64)> {
    let (size, count) = (size_of::<P>(), bytes.len() / size_of::<P>());
    let output = check::poisoned::<u8>(count * size)?;
    let (invert, stream) = (kernel!(module, invert::<P>)?, gpu.stream());
    let blocks = gpu.resident_blocks(&invert, THREADS)?;
    // SAFETY: a buffer is aligned for any type, any bytes are a pixel, and both have `count` of them.
    let time = gpu.time(|| unsafe {
        let pixels = DeviceSlice::<P>::from_raw_parts(input.as_device_ptr().cast(), count);
        let mut inverted = DeviceSlice::<P>::from_raw_parts(output.as_device_ptr().cast(), count);
        launch!(invert<<<blocks, THREADS, 0, stream>>>(&pixels, &mut inverted))
    })?;

    let name = type_name::<P>().rsplit(':').next().unwrap_or_default();
    let results = output.as_host_vec()?.into_iter().zip(bytes).enumerate();
    let channels = results.filter(|(at, _)| at % size < P::USED_BYTES);
    check::close_at(name, channels.map(|(at, (got, byte))| (at, got.into(), (!byte).into())), 0.0)?;

    // Each byte of a channel is read and then written.
    let rate = (2 * count * P::USED_BYTES) as f64 / time.as_secs_f64() / 1e9;
    println!("{name:<16}{size:>6}{:>11}{rate:>12.1}", align_of::<P>());
    Ok((name, rate))
}
