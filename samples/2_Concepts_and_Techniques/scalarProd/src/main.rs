//! Computes a batch of dot products.

use cust::prelude::{CopyDestination, DeviceBuffer};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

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
        |[vectors, len]| (vectors * (8 * len + 4), vectors * (8 * len + 12)),
    )?;
    println!("{gpu}\n\n{vectors} pairs of vectors of {len} elements");
    let [mut a, mut b] = [(); 2].map(|()| sample.random(vectors * len, -1.0f32..1.0));
    let mut on_device = [DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?];
    let mut products = check::poisoned::<f32>(vectors)?;

    let module = module!(gpu, scalar_prod_kernels)?;
    let dot = kernel!(module, scalar_prod_kernels::dot_products)?;
    let start = |[a, b]: &[DeviceBuffer<f32>; 2], products: &mut DeviceBuffer<f32>| launch!(dot<<<vectors, THREADS>>>(a, b, len, products));
    let time = gpu.time(|| start(&on_device, &mut products))?;
    println!("GPU time: {:.6} msecs.", sample.milliseconds("time", time));

    // The kernel adds in another order, and in `f32`. Its errors grow with the length.
    let tolerance = f64::from(f32::EPSILON) * (8.0 * (len as f64).sqrt() + len as f64 / 32.0);
    check::close("products", &products.as_host_vec()?, &on_host(&a, &b, len), tolerance)?;

    // In a long vector that could hide a lost term. No order of adding products of eighths rounds.
    let mut rng = sample.rng();
    for (host, device) in [&mut a, &mut b].into_iter().zip(&mut on_device) {
        host.fill_with(|| check::Product::exact_input(&mut rng));
        device.copy_from(host)?;
    }
    check::poison(&mut products)?;
    start(&on_device, &mut products)?;
    check::close("exact products", &products.as_host_vec()?, &on_host(&a, &b, len), 0.0)?;
    println!("Test passed");
    Ok(())
}

fn on_host(a: &[f32], b: &[f32], len: usize) -> Vec<f64> {
    let dot = |(a, b): (&[f32], &[f32])| {
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    };
    a.chunks(len).zip(b.chunks(len)).map(dot).collect()
}
