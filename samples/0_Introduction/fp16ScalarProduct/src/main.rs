//! Computes a dot product of `f16`s in two ways, and compares their accuracy.

use cust::prelude::DeviceBuffer;
use fp16_scalar_product_kernels::{THREADS, TILE, packed, widened};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;
use support::{DeviceCell, Half2};

type Product = fn(&[Half2], &[Half2], &[DeviceCell<f32>]);

/// Computes a dot product of f16s, with f16 and with f32 arithmetic.
#[derive(clap::Parser)]
struct Args {
    /// The number of pairs in each vector [default: 262144]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX as usize))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(fp16_scalar_product)
}

fn fp16_scalar_product(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 18, 5001), |n| (9 * n, 17 * n))?;
    println!("{gpu}\n");
    let [a, b]: [Vec<Half2>; 2] = std::array::from_fn(|_| {
        sample
            .random(2 * n, -1.0..1.0)
            .chunks(2)
            .map(|it| Half2::from_f32s([it[0], it[1]]))
            .collect()
    });
    let (on_device_a, on_device_b) = (DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?);

    let numbers =
        |pairs: &[Half2]| Vec::from_iter(pairs.iter().flat_map(|it| it.to_f32s()).map(f64::from));
    let dot = |(a, b)| numbers(a).iter().zip(numbers(b)).map(|(a, b)| a * b).sum();
    let expected: Vec<f64> = a.chunks(TILE).zip(b.chunks(TILE)).map(dot).collect();
    println!("Result on the host: {:.6}", expected.iter().sum::<f64>());

    let module = module!(gpu, fp16_scalar_product_kernels)?;
    for (name, product, epsilon) in [
        ("packed", kernel!(module, packed as Product)?, 2f64.powi(-10)),
        ("widened", kernel!(module, widened as Product)?, f32::EPSILON.into()),
    ] {
        let mut products = check::poisoned::<f32>(expected.len())?;
        let blocks = expected.len();
        launch!(product<<<blocks, THREADS>>>(&on_device_a, &on_device_b, &mut products))?;
        let products = products.as_host_vec()?;
        // A thread's additions each err by about a quarter of ε, and such errors add up as a square
        // root. The block's few larger sums are in `f32`.
        for (tile, pairs) in a.chunks(TILE).enumerate() {
            let tolerance = 2.0 * epsilon * ((2 * pairs.len()) as f64).sqrt() + 2e-5;
            check::close_at(name, [(tile, products[tile].into(), expected[tile])], tolerance)?;
        }
        let total: f64 = products.into_iter().map(f64::from).sum();
        println!("Result {name:<12}{total:.6}");
        sample.metric(name, total, "1");
    }
    Ok(())
}
