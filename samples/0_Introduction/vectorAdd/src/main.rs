//! Adds two vectors on the GPU: the five steps that every GPU program takes.

use cust::prelude::DeviceBuffer;
use rand::RngExt;
use sdk::{Sample, check, kernel, launch};
use std::process::ExitCode;
use vector_add_kernels as kernels;

const PTX: &str = sdk::ptx!(vector_add_kernels);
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
    // An element takes three `f32`s on the device, and four on the host.
    let n = gpu.fit("--n", args.n, || sample.default_size(50_000, 1000), |n| (12 * n, 16 * n))?;
    println!("[Vector addition of {n} elements]");
    println!("{gpu}");

    // 1. Make the input.
    let mut rng = sample.rng();
    let a: Vec<f32> = (0..n).map(|_| rng.random()).collect();
    let b: Vec<f32> = (0..n).map(|_| rng.random()).collect();

    // 2. Upload it: a kernel works on the device's memory, not the host's.
    println!("Copy input data to the device");
    let device_a = DeviceBuffer::from_slice(&a)?;
    let device_b = DeviceBuffer::from_slice(&b)?;
    let mut device_sum = check::poisoned::<f32>(a.len())?;

    // 3. Launch enough blocks to give each element a thread.
    let module = gpu.load(PTX)?;
    let add = kernel!(module, kernels::vector_add)?;
    let (blocks, stream) = (n.div_ceil(THREADS_PER_BLOCK), gpu.stream());
    println!("CUDA kernel launch with {blocks} blocks of {THREADS_PER_BLOCK} threads");
    // SAFETY: the three buffers have one length, and the launch is one-dimensional.
    unsafe {
        launch!(add<<<blocks, THREADS_PER_BLOCK, 0, stream>>>(&device_a, &device_b, &mut device_sum))?;
    }

    // 4. Download the result. A launch only queues the kernel, so wait for it first.
    stream.synchronize()?;
    println!("Copy output data to the host");
    let sum = device_sum.as_host_vec()?;

    // 5. Check it. The GPU rounds a sum as the CPU does, so the two agree exactly.
    let expected: Vec<f32> = a.iter().zip(&b).map(|(a, b)| a + b).collect();
    check::equal("sum", &sum, &expected)?;
    println!("Test PASSED");
    println!("Done");
    sample.metric("elements", n.into(), "count");
    Ok(())
}
