//! Times work that needs a temporary buffer each time, with and without a memory pool.

use cust::{memory::DeviceSlice, prelude::DeviceBuffer};
use sdk::{Pool, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Computes (a + b) + b by way of a temporary buffer, which is allocated in three ways.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(stream_ordered_allocation)
}

fn stream_ordered_allocation(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n =
        gpu.fit("--n", args.n, || sample.default_size(1 << 20, 10_001), |n| (16 * n, 16 * n))?;
    let pool = Pool::of(&gpu)?;
    println!("{gpu}\n");
    let [a, b] = [(); 2].map(|()| sample.random(n, -1.0f32..1.0));
    let expected: Vec<f32> = a.iter().zip(&b).map(|(a, b)| (a + b) + b).collect();
    let (a, b) = (DeviceBuffer::from_slice(&a)?, DeviceBuffer::from_slice(&b)?);

    let module = module!(gpu, stream_ordered_allocation_kernels)?;
    let (add, stream) = (kernel!(module, stream_ordered_allocation_kernels::add)?, gpu.stream());
    let blocks = gpu.resident_blocks(&add, THREADS)?;
    for (name, kept_bytes) in
        [("no pool", None), ("pool", Some(0)), ("pool that keeps", Some(u64::MAX))]
    {
        let mut result = check::poisoned::<f32>(n)?;
        // SAFETY: one stream does all the work, and the temporary array is written before it is read.
        let mut work = |mut temporary: DeviceSlice<f32>| unsafe {
            launch!(add<<<blocks, THREADS, 0, stream>>>(&a, &b, &mut temporary))?;
            launch!(add<<<blocks, THREADS, 0, stream>>>(&temporary, &b, &mut result))
        };
        // When the host waits, a pool gives the system all that it holds beyond this.
        pool.keep(kept_bytes.unwrap_or(0))?;
        let time = gpu.timer().on_host_clock(true).median(|| {
            if kept_bytes.is_some() {
                // Dropping it is queued like the kernels are, so the host need not wait for them.
                work(*pool.allocate(n, stream)?)?;
            } else {
                // SAFETY: as above. Dropping it waits for the kernels.
                work(*unsafe { DeviceBuffer::uninitialized(n) }?)?;
            }
            Ok(stream.synchronize()?)
        })?;
        check::equal(name, &result.as_host_vec()?, &expected)?;
        println!("{name:<18}{:>9.4} ms", sample.milliseconds(name, time));
    }
    Ok(())
}
