//! Solves a sparse linear system in a single launch.

use cust::prelude::{CopyDestination, DeviceBuffer};
use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 512;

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
    let system = flags.system(&gpu, Needs::PLAIN, Example::Tridiagonal, sample)?;
    let (a, n) = (&system.a, system.b.len());
    println!("{gpu}\n");
    let matrix = (
        DeviceBuffer::from_slice(&a.row_starts)?,
        DeviceBuffer::from_slice(&a.columns)?,
        DeviceBuffer::from_slice(&a.values)?,
    );

    let (module, stream) = (module!(gpu, conjugate_gradient_kernels)?, gpu.stream());
    let solve = kernel!(module, conjugate_gradient_kernels::solve)?.cooperative(&gpu)?;
    let blocks = gpu.resident_blocks(&solve, THREADS)?.min((n as u32).div_ceil(THREADS));
    let (mut right_side, mut x) = (check::poisoned::<f32>(n)?, check::poisoned::<f32>(n)?);
    let (mut scratch, mut barrier) =
        (check::poisoned(3 * n + 2 * blocks as usize)?, check::poisoned::<u32>(2)?);
    flags.solve(&system, sample, &mut |b| {
        right_side.copy_from(b)?;
        // SAFETY: the launch is cooperative, the sizes are as the kernel asks, and the barrier is cleared first.
        let time = gpu.time(|| unsafe {
            barrier.set_zero_async(stream)?;
            launch!(solve<<<blocks, THREADS, 0, stream>>>(
                &matrix.0, &matrix.1, &matrix.2, &right_side, &mut x, &mut scratch, &mut barrier,
                flags.reduction(), flags.iterations,
            ))
        })?;
        Ok(Solution { x: x.as_host_vec()?, iterations: barrier.as_host_vec()?[1], time })
    })
}
