//! Adds two vectors on the GPU: the five steps that every GPU program takes.
#![forbid(unsafe_code)]

use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;
use vector_add_kernels as kernels;

const THREADS_PER_BLOCK: u32 = 256;

/// Adds two vectors on the GPU, one element to a thread.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 50000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(vector_add)
}

fn vector_add(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit_arrays::<f32, _>("--n", args.n, sample.default_size(50_000, 1000), 3)?;
    println!("[Vector addition of {n} elements]");
    println!("{gpu}");

    // 1. Make the input.
    let a = sample.random(n as usize, 0.0..1.0f32);
    let b = sample.random(n as usize, 0.0..1.0f32);

    // 2. Upload it: a kernel works on the device's memory, not the host's. A sum that the kernel
    //    fails to write stays NaN.
    println!("Copy input data to the device");
    let (device_a, device_b) = (gpu.upload(&a)?, gpu.upload(&b)?);
    let mut device_sum = gpu.upload(&vec![f32::NAN; a.len()])?;

    // 3. Launch a grid of enough blocks to give each element a thread.
    let module = module!(gpu, vector_add_kernels)?;
    let add = kernel!(module, kernels::vector_add)?;
    let blocks = n.div_ceil(THREADS_PER_BLOCK);
    println!("CUDA kernel launch with {blocks} blocks of {THREADS_PER_BLOCK} threads");
    launch!(add<<<blocks, THREADS_PER_BLOCK>>>(&device_a, &device_b, &mut device_sum))?;

    // 4. Download the result. A launch is asynchronous, and the copy waits for it.
    println!("Copy output data to the host");
    let sum = device_sum.download()?;

    // 5. Check it. The GPU rounds a sum as the CPU does, so the two agree exactly.
    let expected: Vec<f32> = a.iter().zip(&b).map(|(a, b)| a + b).collect();
    check::equal("sum", &sum, &expected)?;
    println!("Test PASSED");
    println!("Done");
    sample.metric("elements", n.into(), "count");
    Ok(())
}
