//! Sums an array in one launch, with a fence and a counter in place of a second one.

use cust::prelude::{DeviceBuffer, Module};
use sdk::{Gpu, Sample, Timer, check, kernel, launch};
use std::{process::ExitCode, time::Duration};
use thread_fence_reduction_kernels::{sum_all, sum_blocks};

const PTX: &str = sdk::ptx!(thread_fence_reduction_kernels);

/// Sums an array of f32s in one launch.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// Threads in a block: a power of two from 32 to 1024
    #[arg(long, default_value_t = 256, value_parser = sdk::block_size)]
    threads: u32,
    /// The most blocks [default: as many as run at once]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 20))]
    maxblocks: Option<u32>,
    /// Add up the blocks' sums in a second launch
    #[arg(long)]
    multipass: bool,
    /// Add up the blocks' sums on the host
    #[arg(long)]
    cpufinal: bool,
    /// Print a table of the times at each power of two up to --n
    #[arg(long)]
    shmoo: bool,
}

/// A sum that has been timed and checked.
struct Outcome {
    sum: f32,
    expected: f32,
    blocks: u32,
    time: Duration,
}

fn main() -> ExitCode {
    sdk::run(thread_fence_reduction)
}

fn thread_fence_reduction(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = || sample.default_size(1 << 20, 10_001);
    let n = gpu.fit("--n", args.n, default, |n| (4 * n + n / 8, 4 * n + n / 8))?;
    let (values, module) = (sample.random_addends(n), gpu.load(PTX)?);
    println!("{gpu}\n");
    if args.shmoo {
        println!("Elements, blocks, time (ms)");
        let timer = gpu.timer().within(Duration::from_millis(10));
        for len in (0..=n.ilog2()).map(|power| 1 << power) {
            let Outcome { blocks, time, .. } = reduce(&gpu, &module, timer, &args, &values[..len])?;
            println!("{len}, {blocks}, {:.6}", time.as_secs_f64() * 1e3);
        }
        println!();
    }

    let Outcome { sum, expected, blocks, time } =
        reduce(&gpu, &module, gpu.timer(), &args, &values)?;
    println!("{n} elements\n{} threads (max)\n{blocks} blocks", args.threads);
    println!("Average time: {:.6} ms", sample.milliseconds("time", time));
    println!(
        "Bandwidth:    {:.2} GB/s",
        sample.billions("bandwidth", 4.0 * n as f64, time, "GB/s")
    );
    println!("GPU result = {sum}\nCPU result = {expected}");
    Ok(())
}

fn reduce(
    gpu: &Gpu,
    module: &Module,
    timer: Timer,
    args: &Args,
    values: &[f32],
) -> sdk::Result<Outcome> {
    let (sum_all, sum_blocks) = (kernel!(module, sum_all)?, kernel!(module, sum_blocks)?);
    let threads = args.threads;
    let most = args.maxblocks.map_or_else(|| gpu.resident_blocks(&sum_all, threads), Ok)?;
    let blocks = values.len().div_ceil(threads as usize).min(most as usize) as u32;
    let (input, mut finished) =
        (DeviceBuffer::from_slice(values)?, DeviceBuffer::<u32>::zeroed(1)?);
    let (mut block_sums, mut total) = (check::poisoned(blocks as usize)?, check::poisoned(1)?);

    let mut start = |block_sums: &mut DeviceBuffer<f32>, total: &mut DeviceBuffer<f32>| {
        if !args.multipass && !args.cpufinal {
            return launch!(sum_all<<<blocks, threads>>>(&input, block_sums, &mut finished, total));
        }
        launch!(sum_blocks<<<blocks, threads>>>(&input, &mut *block_sums))?;
        if !args.cpufinal {
            launch!(sum_blocks<<<1, threads>>>(&*block_sums, total))?;
        }
        Ok(())
    };
    let time = timer.median(|| start(&mut block_sums, &mut total))?;

    // The right sums that a repeat leaves behind would hide a missing fence, or a counter left full.
    check::poison(&mut block_sums)?;
    check::poison(&mut total)?;
    start(&mut block_sums, &mut total)?;
    let sum: f32 = if args.cpufinal { block_sums } else { total }.as_host_vec()?.iter().sum();
    let expected: f32 = values.iter().sum();
    check::equal("the sum", &[sum], &[expected])?;
    Ok(Outcome { sum, expected, blocks, time })
}
