//! A skeleton to copy: flags, input, a timed launch, a check and a report.

use cust::prelude::DeviceBuffer;
use rand::RngExt;
use sdk::{Sample, check, kernel, launch};
use std::process::ExitCode;
use template_kernels as kernels;

const PTX: &str = sdk::ptx!(template_kernels);
const THREADS: u32 = 256;

/// Reverses and scales each block of a vector, by way of shared memory.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 100000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
    #[command(flatten)]
    regression: sdk::Regression,
}

fn main() -> ExitCode {
    sdk::run(run)
}

fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    // An element takes two `f32`s on the device, and three on the host.
    let n = gpu.fit("--n", args.n, || sample.default_size(100_000, 1000), |n| (8 * n, 12 * n))?;
    println!("{} Starting...\n\n{gpu}\n", sdk::program_name());

    let mut rng = sample.rng();
    let input: Vec<f32> = (0..n).map(|_| rng.random_range(-1.0..1.0)).collect();
    let scale = rng.random_range(2.0..10.0);
    let device_input = DeviceBuffer::from_slice(&input)?;
    let mut device_output = check::poisoned::<f32>(input.len())?;

    let module = gpu.load(PTX)?;
    let kernel = kernel!(module, kernels::reverse_and_scale)?;
    let (blocks, stream) = (n.div_ceil(THREADS), gpu.stream());
    let shared_bytes = THREADS * size_of::<f32>() as u32;
    // SAFETY: the buffers have one length, the grid just covers it, and each thread has its `f32`.
    let time = gpu.time(|| unsafe {
        launch!(kernel<<<blocks, THREADS, shared_bytes, stream>>>(&device_input, scale, &mut device_output))
    })?;
    let milliseconds = time.as_secs_f64() * 1e3;
    println!("Processing time: {milliseconds:.6} (ms)");
    sample.metric("time", milliseconds, "ms");

    let output = device_output.as_host_vec()?;
    check::equal("output", &output, &on_host(&input, scale))?;
    args.regression.save(&output)
}

/// The same work, written the plain way.
fn on_host(input: &[f32], scale: f32) -> Vec<f32> {
    let mut output: Vec<f32> = input.iter().map(|x| scale * x).collect();
    output.chunks_mut(THREADS as usize).for_each(|block| block.reverse());
    output
}
