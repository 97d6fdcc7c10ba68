//! Times a chain of small kernels beside a busy stream, without a priority and with one.

use cust::{
    context::CurrentContext,
    event::{Event, EventFlags},
    stream::{Stream, StreamFlags},
};
use sdk::{Attribute, Sample, check, kernel, launch, module};
use std::process::ExitCode;
use stream_priorities_kernels as kernels;

const THREADS: u32 = 256;
const LAUNCHES: usize = 16;

/// Times urgent work beside a busy stream, at the same priority and at a higher one.
#[derive(clap::Parser)]
struct Args {
    /// The elements of a large copy. An urgent one has a 64th of that [default: 67108864]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(stream_priorities)
}

fn stream_priorities(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1 << 26, 1 << 18, 2001));
    let n = gpu.fit_arrays::<u32, _>("--n", args.n, default, 3)?;
    gpu.require(Attribute::CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, "stream priorities")?;
    // A lower number is a higher priority.
    let range = CurrentContext::get_stream_priority_range()?;
    println!(
        "{gpu}\n\nCUDA stream priority range: LOW: {} to HIGH: {}",
        range.least, range.greatest
    );
    let values = [n, n.div_ceil(64)].map(|len| sample.random(len as usize, 1..=u32::MAX));
    let (large, small) = (gpu.upload(&values[0])?, gpu.upload(&values[1])?);

    let module = module!(gpu, stream_priorities_kernels)?;
    let copy = kernel!(module, kernels::copy)?;
    launch!(copy<<<1, THREADS>>>(&small, &mut gpu.zeros(1)?))?; // the first launch loads the kernel
    let busy = Stream::new(StreamFlags::DEFAULT, Some(range.least))?;
    let mut times = Vec::new();
    for (name, priority) in [("same priority", range.least), ("high priority", range.greatest)] {
        let urgent = Stream::new(StreamFlags::DEFAULT, Some(priority))?;
        let (start, end) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        let (mut large_copy, mut small_copy) = (gpu.zeros(large.len())?, gpu.zeros(small.len())?);
        let queue = |from: &sdk::Buffer<u32>, to: &mut sdk::Buffer<u32>, stream: &Stream| {
            let blocks = (from.len() as u32).div_ceil(THREADS);
            // SAFETY: each stream has its own buffers, and is ordered with their uploads and downloads.
            (0..LAUNCHES).try_for_each(|_| unsafe {
                launch!(copy<<<blocks, THREADS, 0, stream>>>(from, &mut *to))
            })
        };
        queue(&large, &mut large_copy, &busy)?;
        start.record(&urgent)?;
        queue(&small, &mut small_copy, &urgent)?;
        end.record(&urgent)?;
        gpu.synchronize()?;

        check::equal("the large copy", &large_copy.download()?, &values[0])?;
        check::equal("the small copy", &small_copy.download()?, &values[1])?;
        let time = end.elapsed(&start)?;
        println!("{LAUNCHES} urgent kernels, {name}: {:.3} ms", sample.milliseconds(name, time));
        times.push(time);
    }
    sample.metric("speed_up", times[0].div_duration_f64(times[1]), "1");
    Ok(())
}
