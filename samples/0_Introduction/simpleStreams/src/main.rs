//! Cuts a job into parts on several streams, so that one part's copies overlap another's.

mod waiting;

use cust::{
    event::{Event, EventFlags},
    memory::AsyncCopyDestination,
    stream::Stream,
};
use sdk::{Mapped, Sample, StreamExt, check, kernel, launch};
use simple_streams_kernels::scramble_all;
use std::process::ExitCode;
use waiting::SyncMethod;

const PTX: &str = sdk::ptx!(simple_streams_kernels);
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
    let mut output = Mapped::new(&gpu, vec![0; n], in_place)?;
    let on_device = check::poisoned::<u32>(n)?;

    let module = gpu.load(PTX)?;
    let scramble_all = kernel!(module, scramble_all)?;
    let blocks = gpu.resident_blocks(&scramble_all, THREADS)?;
    let streams =
        (0..args.streams).map(|_| Stream::non_blocking()).collect::<sdk::Result<Vec<_>>>()?;
    let event = Event::new(EventFlags::DISABLE_TIMING)?;

    let mut time = |streams: &[Stream]| {
        output.fill(0);
        let (main, part) = (gpu.stream(), n.div_ceil(streams.len()));
        let time = gpu.time(|| {
            // The timer watches the main stream, so the others branch off from it and join it again.
            event.record(main)?;
            streams.iter().try_for_each(|stream| stream.wait_for(&event))?;
            for (stream, start) in streams.iter().zip((0..n).step_by(part)) {
                let range = start..n.min(start + part);
                let mut values = on_device.index(range.clone());
                // SAFETY: each stream has its own part of the buffers, and the timer waits for them all.
                unsafe {
                    values.async_copy_from(&input[range.clone()], stream)?;
                    launch!(scramble_all<<<blocks, THREADS, 0, stream>>>(&mut values, range.len(), ROUNDS))?;
                    values.async_copy_to(&mut output[range], stream)?;
                }
                event.record(stream)?;
                main.wait_for(&event)?;
            }
            if args.sync_method.is_some() {
                main.synchronize()?;
            }
            Ok(())
        })?;
        check::equal("output", &output, &expected).map(|()| time)
    };
    let (one, several) = (time(&streams[..1])?, time(&streams)?);

    println!("non-streamed:\t{:.2} ms", sample.milliseconds("one_stream", one));
    println!("{} streams:\t{:.2} ms", args.streams, sample.milliseconds("streams", several));
    println!("Speed-up:\t{:.2}", one.div_duration_f64(several));
    sample.metric("speed_up", one.div_duration_f64(several), "1");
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
