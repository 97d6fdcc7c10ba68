//! Solves a sparse linear system in a single launch.

use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(conjugate_gradient_kernels);
const THREADS: u32 = 512;
const MAX_ITERATIONS: u32 = 1000;
/// The most that the residual may be, as a share of b. The kernel aims at a tenth of it, because the
/// residual that it keeps drifts from the true one.
const TOLERANCE: f32 = 1e-5;
/// The most that one row may be off. Among millions of rows, a wrong one is lost in the residual.
const ROW_TOLERANCE: f64 = 0.01;

/// Solves a random tridiagonal system by conjugate gradients.
#[derive(clap::Parser)]
struct Args {
    /// The number of unknowns [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(conjugate_gradient)
}

fn conjugate_gradient(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 20, 1501), |n| (48 * n, 48 * n))?;
    println!("{gpu}\n");

    // A symmetric matrix whose diagonal outweighs the rest of its row is positive definite.
    let (diagonal, beside) = (sample.random(n, 2.5f32..4.0), sample.random(n, -1.0f32..1.0));
    let b = sample.random(n, 1.0f32..2.0);
    let (mut columns, mut values) = (Vec::with_capacity(3 * n), Vec::with_capacity(3 * n));
    let mut row_starts = vec![0; n + 1];
    for row in 0..n {
        for column in row.saturating_sub(1)..n.min(row + 2) {
            columns.push(column as u32);
            values.push(if column == row { diagonal[row] } else { beside[row.min(column)] });
        }
        row_starts[row + 1] = columns.len() as u32;
    }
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
    // SAFETY: the launch is cooperative, the sizes are as the kernel asks, and the barrier is cleared first.
    let time = gpu.time(|| unsafe {
        barrier.set_zero_async(stream)?;
        launch!(solve<<<blocks, THREADS, 0, stream>>>(
            &matrix.0, &matrix.1, &matrix.2, &right_side, &mut x, &mut scratch, &mut barrier,
            TOLERANCE / 10.0, MAX_ITERATIONS,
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
        / b.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>())
    .sqrt();
    println!(
        "{n} unknowns, {iterations} iterations, time on GPU: {:.4} ms",
        sample.milliseconds("time", time)
    );
    println!("Test Summary:  Error amount = {}", sdk::format::scientific(residual));
    sample.metric("iterations", iterations.into(), "count");
    sample.metric("residual", residual, "1");
    check::close_at("b - A x", (0..n).map(|row| (row, error(row), 0.0)), ROW_TOLERANCE)?;
    match residual <= TOLERANCE.into() {
        true => Ok(()),
        false => {
            Err(Error::new(format!("the residual is {residual:e} of b, and may be {TOLERANCE:e}")))
        }
    }
}
