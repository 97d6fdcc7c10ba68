//! Solves a sparse linear system in a single launch.

mod system;

use arrays::{Output, Sparse, Spelling};
use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch};
use std::{path::PathBuf, process::ExitCode};
use system::System;

const PTX: &str = sdk::ptx!(conjugate_gradient_kernels);
const THREADS: u32 = 512;
/// The most that one row of a random system may be off. Among millions of rows, a wrong one is lost in the residual.
const ROW_TOLERANCE: f64 = 0.01;

/// Solves A x = b, for your own matrix or a random tridiagonal one, by conjugate gradients.
#[derive(clap::Parser)]
struct Args {
    /// The number of unknowns [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    n: Option<usize>,
    /// A symmetric, positive definite A, as a Matrix Market, .npy, CSV or text file of up to 4294967295 entries
    #[arg(long, value_name = "FILE", conflicts_with = "n")]
    input: Option<PathBuf>,
    /// Its b, likewise [default: ones]
    #[arg(long, value_name = "FILE", requires = "input")]
    rhs: Option<PathBuf>,
    /// The most that the residual may be, as a share of b
    #[arg(long, default_value_t = 1e-5, value_parser = sdk::real(1e-7..=0.5))]
    tolerance: f64,
    /// The most iterations
    #[arg(long, default_value_t = 1000, value_parser = sdk::count(1..=1_000_000_000u32))]
    iterations: u32,
    #[command(flatten)]
    spelling: Spelling,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(conjugate_gradient)
}

fn conjugate_gradient(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output
        .require_usable(&[("--input", args.input.as_deref()), ("--rhs", args.rhs.as_deref())])?;
    let gpu = sample.open_device()?;
    let System { a: Sparse { row_starts, columns, values }, b } = match &args.input {
        Some(path) => System::read(&gpu, path, args.rhs.as_deref(), args.spelling)?,
        None => System::random(&gpu, args.n, sample)?,
    };
    let n = b.len();
    println!("{gpu}\n");
    let matrix = (
        DeviceBuffer::from_slice(&row_starts)?,
        DeviceBuffer::from_slice(&columns)?,
        DeviceBuffer::from_slice(&values)?,
    );
    let right_side = DeviceBuffer::from_slice(&b)?;

    let (module, stream) = (gpu.load(PTX)?, gpu.stream());
    let solve = kernel!(module, conjugate_gradient_kernels::solve)?.cooperative(&gpu)?;
    let blocks = gpu.resident_blocks(&solve, THREADS)?.min((n as u32).div_ceil(THREADS));
    let (mut x, mut scratch) =
        (check::poisoned::<f32>(n)?, check::poisoned(3 * n + 2 * blocks as usize)?);
    let mut barrier = check::poisoned::<u32>(2)?;
    // The residual that the kernel keeps drifts from the true one.
    let goal = args.tolerance as f32 / 10.0;
    // SAFETY: the launch is cooperative, the sizes are as the kernel asks, and the barrier is cleared first.
    let time = gpu.time(|| unsafe {
        barrier.set_zero_async(stream)?;
        launch!(solve<<<blocks, THREADS, 0, stream>>>(
            &matrix.0, &matrix.1, &matrix.2, &right_side, &mut x, &mut scratch, &mut barrier,
            goal, args.iterations,
        ))
    })?;
    let (x, iterations) = (x.as_host_vec()?, barrier.as_host_vec()?[1]);

    // The host needs no solver of its own: it puts the answer back in.
    let error = |row: usize| {
        let term =
            |at: u32| f64::from(values[at as usize]) * f64::from(x[columns[at as usize] as usize]);
        f64::from(b[row]) - (row_starts[row]..row_starts[row + 1]).map(term).sum::<f64>()
    };
    let residual = ((0..n).map(|row| error(row).powi(2)).sum::<f64>()
        / b.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE))
    .sqrt();
    println!(
        "{n} unknowns, {iterations} iterations, time on GPU: {:.4} ms",
        sample.milliseconds("time", time)
    );
    println!("Test Summary:  Error amount = {}", sdk::format::scientific(residual));
    sample.metric("iterations", iterations.into(), "count");
    sample.metric("residual", residual, "1");
    if args.input.is_none() {
        let most = ROW_TOLERANCE.max(args.tolerance * 1000.0);
        check::close_at("b - A x", (0..n).map(|row| (row, error(row), 0.0)), most)?;
    }
    if residual <= args.tolerance {
        return args.output.write(&[n], &x);
    }
    let advice = match (args.input, iterations == args.iterations) {
        (_, true) => ": allow more --iterations",
        (Some(_), false) => {
            ": A may not be positive definite, or f32 may need a larger --tolerance"
        }
        (None, false) => "",
    };
    Err(Error::new(format!(
        "the residual is {residual:e} of b, and may be {:e}{advice}",
        args.tolerance
    )))
}
