//! Solves a sparse linear system by replaying one iteration, which is captured from the libraries and our kernels.

use conjugate_gradient_steps_kernels as kernels;
use cuda_libraries::{Blas, CUBLAS, CUSPARSE, Sparse};
use cust::prelude::{CopyDestination, DeviceBuffer};
use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Graph, Sample, kernel, launch, module, peer, runtime::SliceMut};
use std::{process::ExitCode, time::Instant};

const THREADS: u32 = 256;

/// Solves A x = b by conjugate gradients in a graph, for your own matrix or a random tridiagonal one of 1048576 rows.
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
    // SAFETY: all the work is on this stream, and the host's copies wait for it.
    let (blas, sparse) = unsafe { (Blas::on(&gpu, stream)?, Sparse::on(&gpu, stream)?) };
    println!("{gpu}\n{CUBLAS}, {CUSPARSE}\n");

    let (a, n) = (&system.a, system.b.len());
    let (row_starts, columns, values) =
        (gpu.upload(&a.row_starts)?, gpu.upload(&a.columns)?, gpu.upload(&a.values)?);
    // SAFETY: a system's indices are in range.
    let a = unsafe { sparse.csr(&row_starts, &columns, &values) }?;
    let module = module!(gpu, conjugate_gradient_steps_kernels)?;
    let (descend, turn) = (kernel!(module, kernels::descend)?, kernel!(module, kernels::turn)?);
    let blocks = gpu.resident_blocks(&descend, THREADS)?;

    // The graph borrows what it alone uses. The host shares these four with it, so they are `cust`'s, whose
    // slices borrow nothing.
    let zeroed = DeviceBuffer::<f32>::zeroed;
    let (x, residual, direction, rho) = (zeroed(n)?, zeroed(n)?, zeroed(n)?, zeroed(1)?);
    let (mut product, mut curvature, mut last_rho) = (gpu.zeros(n)?, gpu.zeros(1)?, gpu.zeros(1)?);
    // A library allocates and loads its kernels when they are first used, which must not be in a capture.
    sparse.multiply(&a, &direction, &mut product)?;
    blas.dot(&direction, &product, &mut curvature)?;

    // No scalar passes through the host, so every iteration is the same calls with the same arguments.
    // SAFETY: one stream does them in order, and the host waits for each replay before it touches a buffer.
    let iteration = Graph::capture(stream, || unsafe {
        sparse.multiply(&a, &direction, &mut product)?;
        blas.dot(&direction, &product, &mut curvature)?;
        launch!(descend<<<blocks, THREADS, 0, stream>>>(&rho, &curvature, &direction, &product, &mut x.index(..), &mut residual.index(..)))?;
        peer::copy_async(&mut last_rho, &rho, stream)?;
        blas.dot(&residual, &residual, SliceMut::from_raw_parts(rho.as_device_ptr().as_raw(), 1))?;
        launch!(turn<<<blocks, THREADS, 0, stream>>>(&rho, &last_rho, &residual, &mut direction.index(..)))
    })?;
    let iteration = iteration.instantiate()?;
    iteration.launch(stream)?; // the first launch also uploads the graph

    flags.solve(&system, sample, &mut |b| {
        // With x at 0, the residual and the first direction are b.
        let square = linear_system::square(b);
        x.index(..).set_zero()?;
        residual.index(..).copy_from(b)?;
        direction.index(..).copy_from(b)?;
        rho.index(..).copy_from(&[square])?;
        gpu.synchronize()?;

        let (began, goal, mut iterations) = (Instant::now(), square * flags.reduction().powi(2), 0);
        while rho.as_host_vec()?[0] > goal && iterations < flags.iterations {
            iteration.launch(stream)?;
            iterations += 1;
        }
        Ok(Solution { time: began.elapsed(), iterations, x: x.as_host_vec()? })
    })
}
