//! Solves a sparse linear system twice, to show how many iterations a preconditioner saves.

mod ilu;

use conjugate_gradient_steps_kernels as kernels;
use cuda_libraries::{Blas, CUBLAS, CUSPARSE, Sparse};
use ilu::Triangles;
use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Buffer, Sample, kernel, launch, module, peer};
use std::{mem, process::ExitCode, time::Instant};

const THREADS: u32 = 256;
/// Beside the plain solver's, there are the factors and the analyses of their two triangles.
const NEEDS: Needs = Needs { entry_bytes: 48, row_bytes: 96, ..Needs::CUSPARSE };

/// Solves A x = b by conjugate gradients with ILU(0), for your own matrix or Poisson's equation with 16384 unknowns.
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
    let system = flags.system(&gpu, NEEDS, Example::Laplacian, sample)?;
    let (blas, sparse) = (Blas::new(&gpu)?, Sparse::new(&gpu)?);
    println!("{gpu}\n{CUBLAS}, {CUSPARSE}\n");

    let (a, n) = (&system.a, system.b.len());
    let (row_starts, columns, values) =
        (gpu.upload(&a.row_starts)?, gpu.upload(&a.columns)?, gpu.upload(&a.values)?);
    let mut factors = gpu.upload(&a.values)?;
    // SAFETY: a system's indices are in range, and its columns rise along each row.
    let (a, mut triangles) = unsafe {
        ilu::factorise(&gpu, &sparse, &row_starts, &columns, &mut factors)?;
        (
            sparse.csr(&row_starts, &columns, &values)?,
            Triangles::new(&gpu, &sparse, &row_starts, &columns, &factors)?,
        )
    };
    let module = module!(gpu, conjugate_gradient_steps_kernels)?;
    let (descend, turn) = (kernel!(module, kernels::descend)?, kernel!(module, kernels::turn)?);
    let blocks = gpu.resident_blocks(&descend, THREADS)?;

    let mut solve = |b: &[f32], is_preconditioned: bool| {
        // L U is near A, so solving with it turns the residual into a direction that is near the error itself.
        let mut precondition =
            |residual: &Buffer<f32>, downhill: &mut Buffer<f32>| match is_preconditioned {
                true => triangles.solve(residual, downhill),
                // SAFETY: that stream is ordered with the default one, which does all the other work.
                false => unsafe { peer::copy_async(downhill, residual, gpu.stream()) },
            };
        let (mut x, mut residual) = (gpu.zeros(n)?, gpu.upload(b)?);
        let (mut downhill, mut direction, mut product) =
            (gpu.zeros(n)?, gpu.zeros(n)?, gpu.zeros(n)?);
        let (mut square, mut curvature, mut rho, mut last_rho) =
            (gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
        precondition(&residual, &mut direction)?;
        blas.dot(&residual, &direction, &mut rho)?;
        blas.dot(&residual, &residual, &mut square)?;
        sparse.multiply(&a, &direction, &mut product)?; // which loads its kernels before the clock starts
        let goal = square.download()?[0] * flags.reduction().powi(2);

        let (began, mut iterations) = (Instant::now(), 0);
        while square.download()?[0] > goal && iterations < flags.iterations {
            sparse.multiply(&a, &direction, &mut product)?;
            blas.dot(&direction, &product, &mut curvature)?;
            launch!(descend<<<blocks, THREADS>>>(&rho, &curvature, &direction, &product, &mut x, &mut residual))?;
            precondition(&residual, &mut downhill)?;
            mem::swap(&mut rho, &mut last_rho);
            blas.dot(&residual, &downhill, &mut rho)?;
            launch!(turn<<<blocks, THREADS>>>(&rho, &last_rho, &downhill, &mut direction))?;
            blas.dot(&residual, &residual, &mut square)?;
            iterations += 1;
        }
        Ok(Solution { time: began.elapsed(), iterations, x: x.download()? })
    };
    let mut first = None;
    for (name, is_preconditioned) in [("plain", false), ("ILU(0)", true)] {
        let Solution { iterations, time, .. } = first.insert(solve(&system.b, is_preconditioned)?);
        println!(
            "{name:<8}{iterations:>6} iterations{:>10.3} ms",
            sample.milliseconds(&format!("{name} time"), *time)
        );
        sample.metric(&format!("{name} iterations"), (*iterations).into(), "count");
    }
    // That solution is the one to check. Only refining it takes further solves.
    flags.solve(&system, sample, &mut |b| first.take().map_or_else(|| solve(b, true), Ok))
}
