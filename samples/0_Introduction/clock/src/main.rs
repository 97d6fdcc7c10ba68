//! Measures how many cycles a block takes, from inside the kernel.

use clock_kernels::{THREADS, timed_minimum};
use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Times each block of a small reduction with the cycle counter.
#[derive(clap::Parser)]
struct Args {
    /// The number of blocks, which all do the same work [default: 64]
    #[arg(long, value_parser = sdk::count(1..=1usize << 20))]
    blocks: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(clock)
}

fn clock(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let blocks = gpu.fit("--blocks", args.blocks, || 64, |blocks| (12 * blocks, 8 * blocks))?;
    println!("{gpu}\n");
    let mut values = sample.random(2 * THREADS, 1.0f32..1000.0);
    let (mut minima, mut cycles) = (check::poisoned(blocks)?, check::poisoned::<u64>(blocks)?);

    let module = module!(gpu, clock_kernels)?;
    let minimum = kernel!(module, timed_minimum)?;
    // A minimum depends on one value. The first is on the left of every comparison, and the last on the right.
    for (at, least) in [(0, 0.5), (2 * THREADS - 1, 0.25)] {
        values[at] = least;
        let input = DeviceBuffer::from_slice(&values)?;
        launch!(minimum<<<blocks, THREADS>>>(&input, &mut minima, &mut cycles))?;
        check::equal("minima", &minima.as_host_vec()?, &vec![least; blocks])?;
    }

    let cycles = cycles.as_host_vec()?;
    if let Some(count) = cycles.iter().find(|count| !(1..1 << 40).contains(*count)) {
        return Err(Error::new(format!("a block cannot have taken {count} cycles")));
    }
    let average = cycles.iter().sum::<u64>() as f64 / blocks as f64;
    println!("Average clocks/block = {average:.6}");
    sample.metric("clocks_per_block", average, "cycles");
    Ok(())
}
