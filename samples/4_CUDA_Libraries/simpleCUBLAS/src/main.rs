//! Computes C = A B + bias, a neural network's dense layer, with a Rust kernel and cuBLAS.
#![forbid(unsafe_code)]

use cuda_libraries::{Blas, CUBLAS};
use sdk::{Sample, check, check::Product, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Multiplies two matrices with cuBLAS, on top of a bias that a Rust kernel has written.
#[derive(clap::Parser)]
struct Args {
    /// The side of the matrices [default: 275]
    #[arg(long, value_parser = sdk::count(1..=1usize << 16))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(simple_cublas)
}

fn simple_cublas(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let bytes = |n: u128| (12 * n * n, 16 * n * n + Product::bytes([n as usize; 3]));
    let n = gpu.fit("--n", args.n, || sample.default_size(275, 33), bytes)?;
    println!("{gpu}\n");
    // Eighths, whose products add up with no rounding. As in Fortran, a matrix is stored column by column.
    let (a, b, bias) =
        (sample.random_addends(n * n), sample.random_addends(n * n), sample.random_addends(n));
    let element = |matrix: &[f32], row: usize, column: usize| f64::from(matrix[column * n + row]);

    // 1. Our kernel starts C off with the bias.
    let (device_bias, mut device_c) = (gpu.upload(&bias)?, gpu.upload(&vec![f32::NAN; n * n])?);
    let module = module!(gpu, simple_cublas_kernels)?;
    let broadcast = kernel!(module, simple_cublas_kernels::broadcast)?;
    launch!(broadcast<<<gpu.resident_blocks(&broadcast, THREADS)?, THREADS>>>(&device_bias, &mut device_c))?;
    check::equal("the bias", &device_c.download()?, &bias.repeat(n))?;
    println!("The kernel's result is right");

    // 2. cuBLAS adds the product to it: C = 1 A B + 1 C. It takes the same buffers, and waits its turn in the same stream.
    let blas = Blas::new(&gpu)?;
    let (device_a, device_b) = (gpu.upload(&a)?, gpu.upload(&b)?);
    blas.gemm([n, n, n], 1.0, &device_a, &device_b, 1.0, &mut device_c)?;
    let c = device_c.download()?;

    let product =
        Product::new([n; 3], |i, j| element(&a, i, j), |i, j| element(&b, i, j), &mut sample.rng());
    product.check("cuBLAS", |i, j| element(&c, i, j) - f64::from(bias[i]), 0.0)?;
    println!("{CUBLAS} has multiplied two {n} x {n} matrices, exactly");
    Ok(())
}
