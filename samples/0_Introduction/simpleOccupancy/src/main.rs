//! Compares a block size that is too small with the one that the driver suggests.

use cust::prelude::DeviceBuffer;
use sdk::{Attribute, Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Runs a kernel with 32 threads to a block, and with the number that the driver suggests.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 1000000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX as usize))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(simple_occupancy)
}

fn simple_occupancy(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n =
        gpu.fit("--n", args.n, || sample.default_size(1_000_000, 10_001), |n| (8 * n, 12 * n))?;
    println!("{gpu}");
    let values = sample.random(n, 0..1u32 << 16);
    let expected: Vec<u32> = values.iter().map(|value| value * value).collect();
    let input = DeviceBuffer::from_slice(&values)?;

    let module = module!(gpu, simple_occupancy_kernels)?;
    let square = kernel!(module, simple_occupancy_kernels::square)?;
    // The driver knows the kernel's registers and shared memory, and so how many blocks fit.
    let (_, suggested) = square.function().suggested_launch_configuration(0, 0.into())?;
    let room =
        gpu.info().attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;

    for (name, threads) in [("Manual", 32), ("Automatic", suggested)] {
        // Occupancy is the share of a multiprocessor's warp slots that the kernel can fill. More
        // resident warps hide more latency: some can run while others wait for memory.
        let resident = square.function().max_active_blocks_per_multiprocessor(threads.into(), 0)?;
        let occupancy = 100.0 * f64::from(resident * threads) / f64::from(room);
        let (mut squares, blocks) = (check::poisoned(n)?, (n as u32).div_ceil(threads));
        let time = gpu.time(|| launch!(square<<<blocks, threads>>>(&input, &mut squares)))?;
        check::equal(name, &squares.as_host_vec()?, &expected)?;

        let key = name.to_lowercase();
        println!("\n[ {name} configuration with {threads} threads per block ]");
        println!("Potential occupancy: {occupancy:.0}%");
        println!("Elapsed time: {:.4}ms", sample.milliseconds(&format!("{key}_time"), time));
        sample.metric(&format!("{key}_occupancy"), occupancy, "%");
    }
    println!("\nTest PASSED");
    Ok(())
}
