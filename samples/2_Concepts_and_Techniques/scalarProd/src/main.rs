//! Computes a batch of dot products.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(scalar_prod_kernels);
const THREADS: u32 = 256;

/// Computes the dot products of many pairs of vectors.
#[derive(clap::Parser)]
struct Args {
    /// The number of pairs [default: 256]
    #[arg(long, value_parser = sdk::count(1..=i32::MAX as usize))]
    vectors: Option<usize>,
    /// The length of each vector [default: 4096]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX as usize))]
    elements: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(scalar_prod)
}

fn scalar_prod(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let (vectors, len) = sample.default_size((256, 4096), (5, 1001));
    let (vectors, len) = (args.vectors.unwrap_or(vectors), args.elements.unwrap_or(len));
    let bytes = 8 * (vectors * len) as u128;
    gpu.require_memory(
        "--vectors and --elements",
        bytes + 4 * vectors as u128,
        bytes + 12 * vectors as u128,
    )?;
    println!("{gpu}\n\n{vectors} pairs of vectors of {len} elements");
    let [a, b] = [(); 2].map(|()| sample.random(vectors * len, -1.0f32..1.0));
    let (on_device_a, on_device_b) = (DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?);
    let mut products = check::poisoned::<f32>(vectors)?;

    let module = gpu.load(PTX)?;
    let (dot, stream) = (kernel!(module, scalar_prod_kernels::dot_products)?, gpu.stream());
    // SAFETY: each product has a block and a place.
    let time = gpu.time(|| unsafe {
        launch!(dot<<<vectors as u32, THREADS, 0, stream>>>(&on_device_a, &on_device_b, len, &mut products))
    })?;
    println!("GPU time: {:.6} msecs.", sample.milliseconds("time", time));

    // The kernel adds in another order, and in `f32`. Its errors grow with the length.
    let dot = |(a, b): (&[f32], &[f32])| {
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    };
    let expected: Vec<f64> = a.chunks(len).zip(b.chunks(len)).map(dot).collect();
    let tolerance = f64::from(f32::EPSILON) * (8.0 * (len as f64).sqrt() + len as f64 / 32.0);
    check::close("products", &products.as_host_vec()?, &expected, tolerance)?;
    println!("Test passed");
    Ok(())
}
