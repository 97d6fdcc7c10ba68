//! A skeleton to copy: flags, input, one launch, a check and a unit test.
#![forbid(unsafe_code)]

use sdk::{Gpu, Sample, check, kernel, launch, module};
use std::{process::ExitCode, time::Duration};
use template_kernels as kernels;

const THREADS: usize = 256;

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
    let n = gpu.fit_arrays::<f32, _>("--n", args.n, sample.default_size(100_000, 1000), 2)?;
    println!("{} Starting...\n\n{gpu}\n", sdk::program_name());

    let input = sample.random(n as usize, -1.0..1.0);
    let scale = sample.random(1, 2.0..10.0)[0];
    let (output, time) = on_device(&gpu, &input, scale)?;
    println!("Processing time: {:.6} (ms)", sample.milliseconds("time", time));

    check::equal("output", &output, &on_host(&input, scale))?;
    args.regression.save(&output)
}

/// The kernel's output, and how long its one launch took.
fn on_device(gpu: &Gpu, input: &[f32], scale: f32) -> sdk::Result<(Vec<f32>, Duration)> {
    let module = module!(gpu, template_kernels)?;
    let kernel = kernel!(module, kernels::reverse_and_scale)?;
    let input = gpu.upload(input)?;
    let mut output = gpu.upload(&vec![f32::NAN; input.len()])?; // NaN shows what was never written

    // The kernel states how much dynamic shared memory it needs, so the launch need not.
    let blocks = input.len().div_ceil(THREADS);
    let time =
        gpu.timer().once(|| launch!(kernel<<<blocks, THREADS>>>(&input, scale, &mut output)))?;
    Ok((output.download()?, time))
}

/// The same work, written the plain way.
fn on_host(input: &[f32], scale: f32) -> Vec<f32> {
    let mut output: Vec<f32> = input.iter().map(|x| scale * x).collect();
    output.chunks_mut(THREADS).for_each(|block| block.reverse());
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each test has its own emulated device, which reports bad accesses and races in shared memory.
    #[test]
    fn a_partial_block_is_reversed_and_scaled() -> sdk::Result {
        let (output, _) = on_device(&Gpu::emulated()?, &[1.0, 2.0, 3.0], 10.0)?;
        assert_eq!(output, [30.0, 20.0, 10.0]);
        Ok(())
    }
}
