//! Solves a dense linear system with cuSOLVER, and puts the answer back in with a Rust kernel.

mod cusolver;
mod system;

use arrays::{Output, Spelling};
use cuda_libraries::CUSOLVER;
use cusolver::{Method, Solver};
use sdk::{Error, Result, Sample, check, kernel, launch, module};
use std::{path::PathBuf, process::ExitCode, time::Instant};
use system::{MAX_SIDE, Matrix};

const THREADS: u32 = 64;

/// Solves A x = b in f64, for your own matrix or a random positive definite one.
#[derive(clap::Parser)]
struct Args {
    /// The factorisation [default: chol if A is symmetric and positive definite, else lu]
    #[arg(long = "R", value_enum, value_name = "METHOD")]
    method: Option<Method>,
    /// The number of unknowns of a random system [default: 900]
    #[arg(long, value_parser = sdk::count(1..=MAX_SIDE))]
    n: Option<usize>,
    /// A square A of up to 46340 rows, as a Matrix Market, .npy, CSV or text file
    #[arg(long, visible_alias = "file", value_name = "FILE", conflicts_with = "n")]
    input: Option<PathBuf>,
    /// Its b, likewise [default: ones]
    #[arg(long, value_name = "FILE", requires = "input")]
    rhs: Option<PathBuf>,
    /// How many elements apart A's columns start [default: its rows]
    #[arg(long, value_parser = sdk::count(1..=MAX_SIDE))]
    lda: Option<usize>,
    #[command(flatten)]
    spelling: Spelling,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(linear_solver)
}

fn linear_solver(args: Args, sample: &mut Sample) -> Result {
    args.output
        .require_usable(&[("--input", args.input.as_deref()), ("--rhs", args.rhs.as_deref())])?;
    let gpu = sample.open_device()?;
    let (a, b) = match &args.input {
        Some(path) => system::read(&gpu, path, &args).map(|(a, b)| (a, Some(b)))?,
        None => (Matrix::random(&gpu, &args, sample)?, None),
    };
    let (n, asymmetry) = (a.n, a.asymmetry());
    if let (Some(Method::Cholesky), Some(why)) = (args.method, &asymmetry) {
        return Err(Error::new(format!("--R=chol: A must be symmetric, but {why}")));
    }
    println!("{gpu}\n\nA is {n} x {n}");

    let (device_a, module) =
        (gpu.upload(&a.elements)?, module!(gpu, cusolver_linear_solver_kernels)?);
    let multiply = kernel!(module, cusolver_linear_solver_kernels::multiply)?;
    let times_a = |x: &[f64]| {
        let (device_x, mut product) = (gpu.upload(x)?, gpu.upload(&vec![f64::NAN; n])?);
        launch!(multiply<<<n.div_ceil(THREADS as usize), THREADS>>>(&device_a, a.lda, &device_x, &mut product))?;
        let product = product.download()?;
        check::sums("A x", (0..n).map(|row| (row, product[row], a.terms(row, x))), n as f64 + 1.0)
            .map(|()| product)
    };
    let b = match b {
        Some(b) => b,
        None => times_a(&sample.random(n, -1.0..1.0))
            .inspect(|_| println!("The kernel's result is right"))?,
    };

    // A factorisation overwrites A, and the solution b.
    let solver = Solver::new(&gpu, n, a.lda)?;
    let solve = |method| {
        let (mut factors, mut x) = (gpu.upload(&a.elements)?, gpu.upload(&b)?);
        let began = Instant::now();
        let breakdown = solver.solve(method, &mut factors, &mut x)?;
        Result::Ok((breakdown, x.download()?, began.elapsed()))
    };
    let mut method =
        args.method.unwrap_or(if asymmetry.is_none() { Method::Cholesky } else { Method::Lu });
    // Only trying shows whether A is positive definite. This first run also loads the library's kernels.
    if solve(method)?.0.is_some() && args.method.is_none() {
        method = Method::Lu;
    }
    let (breakdown, x, time) = solve(method)?;
    match (breakdown, method) {
        (Some(row), Method::Cholesky) => {
            return Err(Error::new(format!(
                "A is not positive definite, as row {row} shows: try --R=lu"
            )));
        }
        (Some(row), _) => {
            return Err(Error::new(format!("A is singular: the pivot of row {row} is 0")));
        }
        (None, _) => {
            println!("{CUSOLVER}, by {method:?}: {:.3} ms", sample.milliseconds("time", time))
        }
    }
    sample.detail("method", format!("{method:?}").to_lowercase());
    if x.iter().any(|it| !it.is_finite()) {
        return Err(Error::new("A is singular, or x is too large for f64"));
    }
    verify(&a, &x, &b, &times_a(&x)?, sample)?;
    args.output.write(&[n], &x)
}

/// A stable method solves a system within rounding of this one, so its backward error is a few times ε. How near `x`
/// is to the true solution then depends on A's condition.
fn verify(a: &Matrix, x: &[f64], b: &[f64], product: &[f64], sample: &mut Sample) -> Result {
    let largest = |values: &[f64]| values.iter().fold(0.0, |most, it| it.abs().max(most));
    let residual = largest(&Vec::from_iter(b.iter().zip(product).map(|(b, product)| b - product)));
    let backward_error = residual / (a.norm() * largest(x) + largest(b)).max(f64::MIN_POSITIVE);
    println!("|b - A*x| = {}", sdk::format::scientific(residual));
    println!("|b - A*x|/(|A|*|x| + |b|) = {}", sdk::format::scientific(backward_error));
    sample.metric("residual", residual, "1");
    sample.metric("backward_error", backward_error, "1");
    check::close(
        "the backward error",
        &[backward_error],
        &[0.0],
        (a.n as f64 + 8.0) * f64::EPSILON,
    )?;
    // Rounding can leave a singular matrix a tiny pivot, and then x is huge and solves nothing.
    if residual > largest(b) / 100.0 {
        return Err(Error::new("A is singular, or too ill-conditioned for f64: A x is far from b"));
    }
    Ok(())
}
