//! Sums an array in one cooperative launch, with a barrier for the whole grid.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Sums an array of f32s, with a barrier for the whole grid.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 33554432]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// Threads in a block: a power of two from 32 to 1024
    #[arg(long, default_value_t = 256, value_parser = sdk::block_size)]
    threads: u32,
    /// The most blocks [default: as many as run at once]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 20))]
    maxblocks: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(reduction_multi_block)
}

fn reduction_multi_block(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 25, 10_001), |n| (4 * n, 4 * n))?;
    let threads = args.threads;
    let values = sample.random_addends(n);
    let input = DeviceBuffer::from_slice(&values)?;

    // A cooperative launch promises that all its blocks run at once, so it cannot have more than fit.
    let (module, stream) = (module!(gpu, reduction_multi_block_kernels)?, gpu.stream());
    let sum = kernel!(module, reduction_multi_block_kernels::sum)?.cooperative(&gpu)?;
    let blocks = gpu.resident_blocks(&sum, threads)?.min(args.maxblocks.unwrap_or(u32::MAX));
    println!("{gpu}\n\n{n} elements\nnumThreads: {threads}\nnumBlocks: {blocks}");
    let (mut block_sums, mut total) =
        (check::poisoned(blocks as usize)?, check::poisoned::<f32>(1)?);
    let barrier = DeviceBuffer::<u32>::zeroed(1)?;

    let outputs = (block_sums.as_device_ptr(), barrier.as_device_ptr(), total.as_device_ptr());
    // SAFETY: the launch is cooperative, each block has an element of `block_sums`, and the barrier
    // starts at 0.
    let start = || unsafe {
        launch!(sum<<<blocks, threads, 0, stream>>>(&input, outputs.0, outputs.1, outputs.2))
    };
    let time = gpu.time(start)?;
    println!("Average time: {:.6} ms", sample.milliseconds("time", time));
    println!(
        "Bandwidth:    {:.2} GB/s",
        sample.billions("bandwidth", 4.0 * n as f64, time, "GB/s")
    );

    // The right sums that a repeat leaves behind would hide a barrier that does not hold.
    check::poison(&mut block_sums)?;
    check::poison(&mut total)?;
    start()?;
    let (total, expected): (_, f32) = (total.as_host_vec()?, values.iter().sum());
    println!("GPU result = {}\nCPU result = {expected}", total[0]);
    check::equal("the sum", &total, &[expected])
}
