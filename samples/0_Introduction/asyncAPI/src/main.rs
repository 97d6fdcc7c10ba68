//! Queues an upload, a kernel and a download, and keeps the host busy until they are done.

use cust::{
    event::{Event, EventFlags, EventStatus},
    memory::{AsyncCopyDestination, DeviceBuffer, LockedBuffer},
};
use sdk::{Sample, check, kernel, launch, module};
use std::{process::ExitCode, time::Instant};

const THREADS: u32 = 512;
const STEP: u32 = 26;

/// Shows that the host is free while the GPU works.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(async_api)
}

fn async_api(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 24, 10_001), |n| (4 * n, 8 * n))?;
    println!("{gpu}\n");
    let mut values = sample.random(n, 0..1u32 << 30);
    // Only with pinned memory does a copy return before it is done.
    let mut pinned = LockedBuffer::from_slice(&values)?;
    let mut on_device: DeviceBuffer<u32> = check::poisoned(n)?;

    let (module, stream) = (module!(gpu, async_api_kernels)?, gpu.stream());
    let increment = kernel!(module, async_api_kernels::increment)?;
    let blocks = gpu.resident_blocks(&increment, THREADS)?;
    let (start, stop) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);

    let began = Instant::now();
    start.record(stream)?;
    // SAFETY: the host keeps away from both buffers until `stop` is reached.
    unsafe {
        on_device.async_copy_from(&pinned, stream)?;
        launch!(increment<<<blocks, THREADS, 0, stream>>>(&mut on_device, n, STEP))?;
        on_device.async_copy_to(&mut pinned, stream)?;
    }
    stop.record(stream)?;
    let queueing = began.elapsed();

    // A real program would do work of its own here.
    let mut turns = 0u64;
    while stop.query()? == EventStatus::NotReady {
        turns += 1;
    }
    println!(
        "time spent executing by the GPU: {:.2}",
        sample.milliseconds("gpu_time", stop.elapsed(&start)?)
    );
    println!("time spent by CPU in CUDA calls: {:.2}", sample.milliseconds("cpu_time", queueing));
    println!("CPU executed {turns} iterations while waiting for GPU to finish");
    sample.metric("iterations", turns as f64, "count");

    values.iter_mut().for_each(|value| *value += STEP);
    check::equal("values", &pinned, &values)
}
