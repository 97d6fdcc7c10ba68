//! Runs a kernel with inline PTX.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const LEN: usize = 1000;
const THREADS: u32 = 256;

/// Runs a kernel with inline PTX, and compares it with plain Rust on the host.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(inline_ptx)
}

fn inline_ptx(_: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let values = sample.random(LEN, 0..=u32::MAX);
    let (input, mut results) = (DeviceBuffer::from_slice(&values)?, check::poisoned(LEN)?);

    let module = module!(gpu, inline_ptx_kernels)?;
    let (apply, stream) = (kernel!(module, inline_ptx_kernels::apply)?, gpu.stream());
    let blocks = (LEN as u32).div_ceil(THREADS);
    // SAFETY: the buffers have one length.
    unsafe { launch!(apply<<<blocks, THREADS, 0, stream>>>(&input, &mut results)) }?;
    let results = results.as_host_vec()?;
    for (value, [lane, result]) in values.iter().zip(&results).take(4) {
        println!("lane {lane}: {value:#010x} became {result:#010x}");
    }

    let expected =
        (0..).zip(values).map(|(i, it)| [i % 32, if it % 2 == 1 { it.reverse_bits() } else { it }]);
    check::equal("results", &results, &Vec::from_iter(expected))?;
    println!("Test Successful.");
    Ok(())
}
