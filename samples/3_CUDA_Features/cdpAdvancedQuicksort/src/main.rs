//! Sorts with kernels that partition in parallel, and launch each other.
#![forbid(unsafe_code)]

use cdp_advanced_quicksort_kernels::{self as kernels, FEW};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Sorts random keys by a parallel quicksort that recurses on the GPU.
#[derive(clap::Parser)]
struct Args {
    /// The number of keys [default: 1000000]
    #[arg(long, value_parser = sdk::count(1..=10_000_000usize))]
    size: Option<usize>,
    /// Sort each multiple of this many keys first
    #[arg(long, value_parser = sdk::count(1..=10_000_000usize))]
    loop_step: Option<usize>,
    /// How many different keys there may be
    #[arg(long, default_value_t = u32::MAX, value_parser = sdk::count(1..=u32::MAX))]
    distinct: u32,
}

fn main() -> ExitCode {
    sdk::run(cdp_advanced_quicksort)
}

fn cdp_advanced_quicksort(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default =
        args.size.unwrap_or_else(|| sample.default_size_on(&gpu, 1_000_000, 50_000, 5000));
    let size = gpu.fit_arrays::<u32, _>("--size", args.size, default, 3)?;
    println!("{gpu}\n");
    let module = module!(gpu, cdp_advanced_quicksort_kernels)?;
    let sort = kernel!(module, kernels::sort)?;
    // A range that one block sorts is about half of `FEW`, and it takes five launches to get to each.
    gpu.reserve_child_launches(12 * size / FEW)?;

    let step = args.loop_step.unwrap_or(size);
    for n in (step..size).step_by(step).chain([size]) {
        let mut keys = sample.random(n, 0..args.distinct);
        let (mut on_device, mut spare, mut counters) =
            (gpu.upload(&keys)?, gpu.zeros(n)?, gpu.zeros(n)?);
        launch!(sort<<<1, 1>>>(&mut on_device, &mut spare, &mut counters))?; // the first launches load the kernels
        on_device.copy_from(&keys)?;
        let time = gpu
            .timer()
            .once(|| launch!(sort<<<1, 1>>>(&mut on_device, &mut spare, &mut counters)))?;
        keys.sort_unstable();
        check::equal("keys", &on_device.download()?, &keys)?;
        let rate = n as f64 / time.as_secs_f64() / 1e6;
        println!("Sorted {n} elems in {:.3} ms ({rate:.3} Melems/sec)", time.as_secs_f64() * 1e3);
        if n == size {
            sample.milliseconds("time", time);
            sample.metric("performance", rate, "Melems/s");
        }
    }
    Ok(())
}
