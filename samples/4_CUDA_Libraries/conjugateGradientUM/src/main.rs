//! Solves a sparse linear system whose every array the host, the libraries and our kernels share.

use conjugate_gradient_steps_kernels as kernels;
use cuda_libraries::{Blas, CUBLAS, CUSPARSE, Sparse};
use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Managed, Sample, kernel, launch, module};
use std::{mem, process::ExitCode, time::Instant};

const THREADS: u32 = 256;

/// Solves A x = b by conjugate gradients in managed memory, for your own matrix or a random tridiagonal one of 1048576 rows.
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
    let stream = gpu.stream();
    // SAFETY: all the work is on this stream, and the host waits for it before it touches an array.
    let (blas, sparse) = unsafe { (Blas::on(&gpu, stream)?, Sparse::on(&gpu, stream)?) };
    println!("{gpu}\n{CUBLAS}, {CUSPARSE}\n");

    let (a, n) = (&system.a, system.b.len());
    let (row_starts, columns) =
        (Managed::new(&gpu, &a.row_starts)?, Managed::new(&gpu, &a.columns)?);
    let managed = |values: &[f32]| Managed::new(&gpu, values);
    let values = managed(&a.values)?;
    // SAFETY: a system's indices are in range, and nothing writes the matrix.
    let a = unsafe { sparse.csr(row_starts.as_input(), columns.as_input(), values.as_input()) }?;
    let module = module!(gpu, conjugate_gradient_steps_kernels)?;
    let (descend, turn) = (kernel!(module, kernels::descend)?, kernel!(module, kernels::turn)?);
    let blocks = gpu.resident_blocks(&descend, THREADS)?;

    flags.solve(&system, sample, &mut |b| {
        // With x at 0, the residual and the first direction are b.
        let (mut x, mut residual, mut direction) = (managed(&vec![0.0; n])?, managed(b)?, managed(b)?);
        let (mut product, mut curvature, mut rho, mut last_rho) = (managed(b)?, managed(&[0.0])?, managed(&[0.0])?, managed(&[0.0])?);
        // A library loads its kernels when they are first used, so one call of each comes before the clock starts.
        // They also bring the matrix to the device, a page fault at a time.
        // SAFETY: as above.
        unsafe {
            sparse.multiply(&a, direction.as_input(), product.as_output())?;
            blas.dot(residual.as_input(), residual.as_input(), rho.as_output())?;
        }
        x.prefetch_to_device(stream)?;
        stream.synchronize()?;

        let (began, goal, mut iterations) = (Instant::now(), rho[0] * flags.reduction().powi(2), 0);
        // The host reads `rho` like any slice, which moves its page to the host, and the next kernel moves it back.
        while rho[0] > goal && iterations < flags.iterations {
            // SAFETY: as above.
            unsafe {
                sparse.multiply(&a, direction.as_input(), product.as_output())?;
                blas.dot(direction.as_input(), product.as_input(), curvature.as_output())?;
                launch!(descend<<<blocks, THREADS, 0, stream>>>(&rho, &curvature, &direction, &product, &mut x, &mut residual))?;
                mem::swap(&mut rho, &mut last_rho);
                blas.dot(residual.as_input(), residual.as_input(), rho.as_output())?;
                launch!(turn<<<blocks, THREADS, 0, stream>>>(&rho, &last_rho, &residual, &mut direction))?;
            }
            stream.synchronize()?;
            iterations += 1;
        }
        Ok(Solution { time: began.elapsed(), iterations, x: x.to_vec() })
    })
}
