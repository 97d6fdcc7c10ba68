//! Starts several jobs, each of which ends with a step on the host that its stream calls by itself.

use cust::{
    memory::{AsyncCopyDestination, LockedBuffer},
    stream::Stream,
};
use sdk::{Error, Sample, StreamExt, check, kernel, launch, module};
use std::{process::ExitCode, sync::mpsc};

const JOBS: usize = 8;
const THREADS: u32 = 256;

/// Runs eight jobs of GPU work, each followed by a callback on the host.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(simple_callback)
}

fn simple_callback(_: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let bytes = |len| (4 * JOBS as u128 * len, 4 * (JOBS as u128 + 1) * len);
    let len: usize = gpu.fit("the jobs", None, || sample.default_size(100_000, 1001), bytes)?;
    println!("{gpu}\n\nStarting {JOBS} heterogeneous computing workloads");
    let module = module!(gpu, simple_callback_kernels)?;
    let square = kernel!(module, simple_callback_kernels::square)?;

    let (sender, finished) = mpsc::channel();
    let (mut jobs, mut expected) = (Vec::new(), Vec::new());
    for job in 0..JOBS {
        let values = sample.random(len, 0..1u32 << 16);
        expected.push(values.iter().map(|&value| u64::from(value).pow(2)).sum::<u64>());
        let (stream, mut pinned) = (Stream::non_blocking()?, LockedBuffer::from_slice(&values)?);
        let mut on_device = check::poisoned::<u32>(len)?;
        // SAFETY: nothing else uses the two buffers until the callback.
        unsafe {
            on_device.async_copy_from(&pinned, &stream)?;
            launch!(square<<<(len as u32).div_ceil(THREADS), THREADS, 0, stream>>>(&mut on_device, len))?;
            on_device.async_copy_to(&mut pinned, &stream)?;
        }

        // The buffer moves into the callback, so nobody can read it too early. To free it is a CUDA
        // call, which a callback must not make, so it comes back with the result.
        let sender = sender.clone();
        stream.then_call(move || {
            let sum: u64 = pinned.iter().map(|&square| u64::from(square)).sum();
            let _ = sender.send((job, sum, pinned));
        })?;
        jobs.push((stream, on_device));
    }

    // After a failure a callback never runs, so it is the streams that are waited for.
    jobs.iter().try_for_each(|(stream, _)| stream.synchronize())?;
    let mut sums = vec![0; JOBS];
    for _ in 0..JOBS {
        let (job, sum, _) =
            finished.try_recv().map_err(|_| Error::new("a callback did not run"))?;
        println!("Job {job}: the sum of the squares is {sum}");
        sums[job] = sum;
    }
    check::equal("sums", &sums, &expected)?;
    println!("Total of {JOBS} workloads finished:\nSuccess");
    Ok(())
}
