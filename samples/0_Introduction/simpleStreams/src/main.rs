//! Cuts a job into parts on several streams, so that one part's copies overlap another's.

mod waiting;

use cust::{
    event::{Event, EventFlags},
    memory::{AsyncCopyDestination, DeviceBuffer},
    stream::Stream,
};
use sdk::{Kernel, Mapped, Sample, StreamExt, check, kernel, launch, module};
use simple_streams_kernels::scramble_all;
use std::{process::ExitCode, time::Duration};
use support::Output;
use waiting::SyncMethod;

const THREADS: u32 = 512;
const ROUNDS: u32 = 5;

/// Times an upload, a kernel and a download on one stream, and then on several.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// The number of streams
    #[arg(long, default_value_t = 8, value_parser = sdk::count(1..=64usize))]
    streams: usize,
    /// Pin ordinary memory where it is, in place of having the driver allocate it
    #[arg(long = "use_generic_memory")]
    in_place: bool,
    /// Have the driver allocate the pinned memory. This is the default, and overrides the flag above
    #[arg(long = "use_cuda_malloc_host")]
    from_driver: bool,
    /// Have the host wait for each job, in this way
    #[arg(long = "sync_method", value_name = "METHOD", value_enum)]
    sync_method: Option<SyncMethod>,
}

type ScrambleAll = fn(Output<u32>, usize, u32);

struct Job<'module> {
    kernel: Kernel<'module, ScrambleAll>,
    blocks: u32,
    event: Event,
    input: Mapped<u32>,
    on_device: DeviceBuffer<u32>,
    output: Mapped<u32>,
}

fn main() -> ExitCode {
    sdk::run(simple_streams)
}

fn simple_streams(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 24, 10_001), |n| (4 * n, 16 * n))?;
    println!("{gpu}\n");
    args.sync_method.map(|method| method.apply(&gpu)).transpose()?;
    let in_place = args.in_place && !args.from_driver;
    println!("Host memory:\t{}", if in_place { "pinned in place" } else { "from the driver" });
    let values = sample.random(n, 0..=u32::MAX);
    let expected: Vec<u32> = values.iter().copied().map(reference).collect();
    // A copy can overlap other work only if the host's memory is pinned.
    let input = Mapped::new(&gpu, values, in_place)?;
    let output = Mapped::new(&gpu, vec![0; n], in_place)?;
    let on_device = check::poisoned::<u32>(n)?;

    let module = module!(gpu, simple_streams_kernels)?;
    let streams =
        (0..args.streams).map(|_| Stream::non_blocking()).collect::<sdk::Result<Vec<_>>>()?;
    let kernel = kernel!(module, scramble_all as ScrambleAll)?;
    let (blocks, event) =
        (gpu.resident_blocks(&kernel, THREADS)?, Event::new(EventFlags::DISABLE_TIMING)?);
    let mut job = Job { kernel, blocks, event, input, on_device, output };

    let mut times = [Duration::ZERO; 2];
    for (time, streams) in times.iter_mut().zip([&streams[..1], &streams]) {
        job.output.fill(0);
        *time = gpu.time(|| {
            // SAFETY: the timer waits for the main stream before the host looks at the job.
            unsafe { pipeline(&mut job, gpu.stream(), streams) }?;
            args.sync_method.map_or(Ok(()), |_| Ok(gpu.stream().synchronize()?))
        })?;
        check::equal("output", &job.output, &expected)?;
    }
    let [one, several] = times;

    println!("non-streamed:\t{:.2} ms", sample.milliseconds("one_stream", one));
    println!("{} streams:\t{:.2} ms", args.streams, sample.milliseconds("streams", several));
    println!("Speed-up:\t{:.2}", one.div_duration_f64(several));
    sample.metric("speed_up", one.div_duration_f64(several), "1");
    Ok(())
}

/// Queues an upload, a kernel and a download on each stream, for that stream's part of the job. Work in
/// one stream runs in order, and work in different streams may overlap.
///
/// # Safety
/// The host must keep away from the job's buffers until `main` has finished.
unsafe fn pipeline(job: &mut Job, main: &Stream, streams: &[Stream]) -> sdk::Result {
    let Job { kernel, blocks, event, input, on_device, output } = job;
    let (n, part) = (input.len(), input.len().div_ceil(streams.len()));

    // The streams fork from the main one, which the timer watches, and then join it again.
    event.record(main)?;
    streams.iter().try_for_each(|stream| stream.wait_for(event))?;
    for (stream, start) in streams.iter().zip((0..n).step_by(part)) {
        let range = start..n.min(start + part);
        let mut values = on_device.index(range.clone());
        // SAFETY: each stream has its own part of the buffers.
        unsafe {
            values.async_copy_from(&input[range.clone()], stream)?;
            launch!(kernel<<<*blocks, THREADS, 0, stream>>>(&mut values, range.len(), ROUNDS))?;
            values.async_copy_to(&mut output[range], stream)?;
        }
        event.record(stream)?;
        main.wait_for(event)?;
    }
    Ok(())
}

/// What the kernel should make of a value, worked out in 64 bits.
fn reference(value: u32) -> u32 {
    let mut wide = u64::from(value);
    for _ in 0..ROUNDS {
        wide = (wide ^ (wide >> 15)) * 0x2c1b_3c6d % (1 << 32);
    }
    wide as u32
}
