//! Has thousands of threads update the same few words, with each atomic operation.

use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch, module};
use simple_atomic_intrinsics_kernels::{LAST, NAMES, apply};
use std::process::ExitCode;

const BLOCKS: u32 = 64;
const THREADS: u32 = 256;

/// Applies each atomic operation from 16384 threads, and checks the outcome.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(simple_atomic_intrinsics)
}

fn simple_atomic_intrinsics(_: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let count = BLOCKS * THREADS;
    let values = sample.random(count as usize, 1..=u32::MAX);
    let input = DeviceBuffer::from_slice(&values)?;
    let starts = NAMES.map(|name| if matches!(name, "min" | "and") { u32::MAX } else { 0 });
    let mut cells = DeviceBuffer::from_slice(&starts)?;

    let module = module!(gpu, simple_atomic_intrinsics_kernels)?;
    let apply = kernel!(module, apply)?;
    launch!(apply<<<BLOCKS, THREADS>>>(&input, &mut cells))?;
    let cells = cells.as_host_vec()?;
    NAMES.iter().zip(&cells).for_each(|(name, cell)| println!("{cell:#010x}  {name}"));

    // `exch` and `cas` may end with any thread's value, and the others do not depend on the order.
    let (last, first) = (cells[9], cells[11]);
    if !values.contains(&last) || !values.contains(&first) {
        return Err(Error::new("exch or cas has left a value that no thread had"));
    }
    let fold = |start, combine: fn(u32, u32) -> u32| values.iter().copied().fold(start, combine);
    let (sum, bits) = (fold(0, u32::wrapping_add), fold(0, |bits, value| bits | 1 << (value % 24)));
    let (max, min, xor) = (fold(0, u32::max), fold(u32::MAX, u32::min), fold(0, |a, b| a ^ b));
    let (inc, dec) = (count % (LAST + 1), LAST - (count - 1) % (LAST + 1));
    let returned = sum.wrapping_sub(last);
    let expected =
        [sum, sum.wrapping_neg(), max, min, !bits, bits, xor, inc, dec, last, returned, first, 1];
    check::equal("cells", &cells, &expected)
}
