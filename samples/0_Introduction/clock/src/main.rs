//! Measures how many cycles a block takes, from inside the kernel.

use clock_kernels::{THREADS, timed_minimum};
use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(clock_kernels);

/// Times each block of a small reduction with the cycle counter.
#[derive(clap::Parser)]
struct Args {
    /// The number of blocks, which all do the same work
    #[arg(long, default_value_t = 64, value_parser = sdk::count(1..=1usize << 20))]
    blocks: usize,
}

fn main() -> ExitCode {
    sdk::run(clock)
}

fn clock(Args { blocks }: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let values = sample.random(2 * THREADS, 1.0f32..1000.0);
    let input = DeviceBuffer::from_slice(&values)?;
    let (mut minima, mut cycles) = (check::poisoned(blocks)?, check::poisoned::<u64>(blocks)?);

    let module = gpu.load(PTX)?;
    let (minimum, stream) = (kernel!(module, timed_minimum)?, gpu.stream());
    // SAFETY: the sizes are those that the kernel asks for.
    unsafe {
        launch!(minimum<<<blocks as u32, THREADS as u32, 0, stream>>>(&input, &mut minima, &mut cycles))?;
    }

    let least = values.into_iter().fold(f32::INFINITY, f32::min);
    check::equal("minima", &minima.as_host_vec()?, &vec![least; blocks])?;
    let cycles = cycles.as_host_vec()?;
    if let Some(count) = cycles.iter().find(|count| !(1..1 << 40).contains(*count)) {
        return Err(Error::new(format!("a block cannot have taken {count} cycles")));
    }
    let average = cycles.iter().sum::<u64>() as f64 / blocks as f64;
    println!("Average clocks/block = {average:.6}");
    sample.metric("clocks_per_block", average, "cycles");
    Ok(())
}
