//! MPI moves the data between processes, and CUDA between each process and its GPU.
#![forbid(unsafe_code)]

use mpi::World;
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Averages square roots on the ranks that mpirun or srun has started, a GPU each.
#[derive(clap::Parser)]
struct Args {
    /// The number of values, for all the ranks together [default: 2560000]
    #[arg(long, value_parser = sdk::count(1..=500_000_000usize))]
    n: Option<usize>,
    /// Changes nothing: this sample always uses MPI
    #[arg(long = "mpi")]
    _always: bool,
}

fn main() -> ExitCode {
    mpi::run(simple_mpi)
}

/// Every rank runs all of this. An error on any one ends them all.
fn simple_mpi(args: Args, sample: &mut Sample, world: &World) -> sdk::Result {
    let gpu = world.open_device(sample)?;

    // 1. Rank 0 makes the input, and each rank gets a share.
    let mut values = Vec::new();
    if world.rank() == 0 {
        let share = |n: u128| n.div_ceil(world.size() as u128);
        let usual = || sample.default_size(2_560_000, 10_001);
        let n = gpu.fit("--n", args.n, usual, |n| (8 * share(n), 4 * n + 12 * share(n)))?;
        values = sample.random(n, 0.25f32..1.0);
    }
    let own = world.scatter(&values)?;

    // 2. Its GPU does the work, as in a program of one process.
    let (input, mut output) = (gpu.upload(&own)?, gpu.upload(&vec![f32::NAN; own.len()])?);
    let module = module!(gpu, simple_mpi_kernels)?;
    let square_roots = kernel!(module, simple_mpi_kernels::square_roots)?;
    launch!(square_roots<<<gpu.resident_blocks(&square_roots, THREADS)?, THREADS>>>(&input, &mut output))?;
    let roots = output.download()?;
    check::equal("roots", &roots, &Vec::from_iter(own.iter().map(|it| it.sqrt())))?;

    // 3. The ranks' sums are added. The roots are multiples of 2^-24, so in `f64` no order of adding them rounds.
    let own_sum: f64 = roots.into_iter().map(f64::from).sum();
    let sum: f64 = world.all_gather(&[own_sum])?.iter().sum();
    if world.rank() == 0 {
        check::equal("the sum", &[sum], &[values.iter().map(|it| f64::from(it.sqrt())).sum()])?;
        let average = sum / values.len() as f64;
        println!("Average of square roots is: {average:.9}");
        sample.metric("average", average, "1");
    }
    Ok(())
}
