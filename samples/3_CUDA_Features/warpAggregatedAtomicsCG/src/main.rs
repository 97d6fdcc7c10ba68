//! Filters an array, with one atomic addition for each warp.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 512;

/// Keeps the positive values of an array.
#[derive(clap::Parser)]
struct Args {
    /// The number of values [default: 10000000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX as usize))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(warp_aggregated_atomics)
}

fn warp_aggregated_atomics(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(10_000_000, 3001), |n| (8 * n, 8 * n))?;
    println!("{gpu}\n");
    let mut values = sample.random(n, i32::MIN..=i32::MAX);
    let input = DeviceBuffer::from_slice(&values)?;
    let (mut kept, mut count) = (check::poisoned::<i32>(n)?, check::poisoned::<u32>(1)?);

    let module = module!(gpu, warp_aggregated_atomics_kernels)?;
    let keep = kernel!(module, warp_aggregated_atomics_kernels::keep_positive)?;
    let blocks = (n as u32).div_ceil(THREADS);
    let time = gpu.time(|| {
        count.set_zero()?;
        launch!(keep<<<blocks, THREADS>>>(&input, &mut kept, &mut count))
    })?;
    let (mut kept, count) = (kept.as_host_vec()?, count.as_host_vec()?[0] as usize);
    println!("Kept {count} of {n} values in {:.4} ms", sample.milliseconds("time", time));

    // The warps arrive in any order, so the two lists are compared sorted.
    values.retain(|&value| value > 0);
    check::equal("the count", &[count], &[values.len()])?;
    kept.truncate(count);
    kept.sort_unstable();
    values.sort_unstable();
    check::equal("the kept values", &kept, &values)
}
