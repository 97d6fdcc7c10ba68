//! Solves a sparse linear system, with the libraries and our kernels taking turns on the same buffers.

use conjugate_gradient_steps_kernels as kernels;
use cuda_libraries::{Blas, CUBLAS, CUSPARSE, Sparse};
use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Sample, kernel, launch, module};
use std::{mem, process::ExitCode, time::Instant};

const THREADS: u32 = 256;

/// Solves A x = b by conjugate gradients, for your own matrix or a random tridiagonal one of 1048576 rows.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    flags: Flags,
}

fn main() -> ExitCode {
    sdk::run(conjugate_gradient)
}

fn conjugate_gradient(Args { flags }: Args, sample: &mut Sample) -> sdk::Result {
    flags.require_usable()?;
    let gpu = sample.open_device()?;
    let system = flags.system(&gpu, Needs::CUSPARSE, Example::Tridiagonal, sample)?;
    let (blas, sparse) = (Blas::new(&gpu)?, Sparse::new(&gpu)?);
    println!("{gpu}\n{CUBLAS}, {CUSPARSE}\n");

    let (a, n) = (&system.a, system.b.len());
    let (row_starts, columns, values) =
        (gpu.upload(&a.row_starts)?, gpu.upload(&a.columns)?, gpu.upload(&a.values)?);
    // SAFETY: a system's indices are in range.
    let a = unsafe { sparse.csr(&row_starts, &columns, &values) }?;
    let module = module!(gpu, conjugate_gradient_steps_kernels)?;
    let (descend, turn) = (kernel!(module, kernels::descend)?, kernel!(module, kernels::turn)?);
    let blocks = gpu.resident_blocks(&descend, THREADS)?;

    let mut solve = |b: &[f32]| {
        // With x at 0, the residual and the first direction are b.
        let (mut x, mut residual, mut direction) = (gpu.zeros(n)?, gpu.upload(b)?, gpu.upload(b)?);
        let (mut product, mut curvature, mut rho, mut last_rho) =
            (gpu.zeros(n)?, gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
        // A library loads its kernels when they are first used, so one call of each comes before the clock starts.
        sparse.multiply(&a, &direction, &mut product)?;
        blas.dot(&residual, &residual, &mut rho)?;
        let goal = rho.download()?[0] * flags.reduction().powi(2);

        let (began, mut iterations) = (Instant::now(), 0);
        // The download is the host's one wait in an iteration.
        while rho.download()?[0] > goal && iterations < flags.iterations {
            sparse.multiply(&a, &direction, &mut product)?;
            blas.dot(&direction, &product, &mut curvature)?;
            launch!(descend<<<blocks, THREADS>>>(&rho, &curvature, &direction, &product, &mut x, &mut residual))?;
            mem::swap(&mut rho, &mut last_rho);
            blas.dot(&residual, &residual, &mut rho)?;
            launch!(turn<<<blocks, THREADS>>>(&rho, &last_rho, &residual, &mut direction))?;
            iterations += 1;
        }
        Ok(Solution { time: began.elapsed(), iterations, x: x.download()? })
    };
    flags.solve(&system, sample, &mut solve)
}
