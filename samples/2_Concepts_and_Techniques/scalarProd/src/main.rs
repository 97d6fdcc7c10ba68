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
    let [vectors, len] = gpu.fit(
        "--vectors and --elements",
        [args.vectors, args.elements],
        || sample.default_size([256, 4096], [5, 1001]),
        |[vectors, len]| (vectors * (8 * len + 4), vectors * (8 * len + 8)),
    )?;
    println!("{gpu}\n\n{vectors} pairs of vectors of {len} elements");
    let [a, b] = [(); 2].map(|()| sample.random_addends(vectors * len));
    let (on_device_a, on_device_b) = (DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?);
    let mut products = check::poisoned::<f32>(vectors)?;

    let module = gpu.load(PTX)?;
    let (dot, stream) = (kernel!(module, scalar_prod_kernels::dot_products)?, gpu.stream());
    // SAFETY: each product has a block and a place.
    let time = gpu.time(|| unsafe {
        launch!(dot<<<vectors as u32, THREADS, 0, stream>>>(&on_device_a, &on_device_b, len, &mut products))
    })?;
    println!("GPU time: {:.6} msecs.", sample.milliseconds("time", time));

    // The inputs are eighths, so no order of adding their products rounds, and one that is lost shows.
    let dot = |(a, b): (&[f32], &[f32])| a.iter().zip(b).map(|(a, b)| a * b).sum();
    let expected: Vec<f32> = a.chunks(len).zip(b.chunks(len)).map(dot).collect();
    check::equal("products", &products.as_host_vec()?, &expected)?;
    println!("Test passed");
    Ok(())
}
