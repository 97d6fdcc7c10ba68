//! Sums an array in one launch, with a fence and a counter in place of a second one.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch};
use std::process::ExitCode;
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
}

fn main() -> ExitCode {
    sdk::run(thread_fence_reduction)
}

fn thread_fence_reduction(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let (n, threads) =
        (args.n.unwrap_or_else(|| sample.default_size(1 << 20, 10_001)), args.threads);
    gpu.require_memory("--n", 4 * n as u128, 4 * n as u128)?;
    let values = sample.random_addends(n);
    let input = DeviceBuffer::from_slice(&values)?;

    let (module, stream) = (gpu.load(PTX)?, gpu.stream());
    let (sum_all, sum_blocks) = (kernel!(module, sum_all)?, kernel!(module, sum_blocks)?);
    let most = args.maxblocks.map_or_else(|| gpu.resident_blocks(&sum_all, threads), Ok)?;
    let blocks = n.div_ceil(threads as usize).min(most as usize) as u32;
    println!("{gpu}\n\n{n} elements\n{threads} threads (max)\n{blocks} blocks");
    let (mut block_sums, mut total) =
        (check::poisoned(blocks as usize)?, check::poisoned::<f32>(1)?);
    let mut finished = DeviceBuffer::<u32>::zeroed(1)?;

    // SAFETY: each block has a place for its sum, and `sum_all` leaves its counter at 0.
    let time = gpu.time(|| unsafe {
        if !args.multipass && !args.cpufinal {
            return launch!(sum_all<<<blocks, threads, 0, stream>>>(&input, &mut block_sums, &mut finished, &mut total));
        }
        launch!(sum_blocks<<<blocks, threads, 0, stream>>>(&input, &mut block_sums))?;
        if !args.cpufinal {
            launch!(sum_blocks<<<1, threads, 0, stream>>>(&block_sums, &mut total))?;
        }
        Ok(())
    })?;
    println!("Average time: {:.6} ms", sample.milliseconds("time", time));
    println!(
        "Bandwidth:    {:.2} GB/s",
        sample.billions("bandwidth", 4.0 * n as f64, time, "GB/s")
    );

    let sum: f32 = if args.cpufinal { block_sums } else { total }.as_host_vec()?.iter().sum();
    let expected: f32 = values.iter().sum();
    println!("GPU result = {sum}\nCPU result = {expected}");
    check::equal("the sum", &[sum], &[expected])
}
