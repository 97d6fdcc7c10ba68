//! Has one GPU read a stream-ordered allocation of another, and the host wait only at the end.

use cust::{
    event::{Event, EventFlags},
    memory::{AsyncCopyDestination, LockedBuffer},
};
use sdk::{Pool, Sample, StreamExt, check, kernel, launch, module, peer};
use std::process::ExitCode;
use stream_ordered_allocation_p2p_kernels as kernels;

const THREADS: u32 = 256;

/// Fills an allocation from one GPU's pool, and reverses it on another GPU.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(stream_ordered_allocation_p2p)
}

fn stream_ordered_allocation_p2p(args: Args, sample: &mut Sample) -> sdk::Result {
    let devices = sample.all_devices()?;
    let pair = peer::first_pair(&devices);
    // Without a pair, one GPU plays both parts, and the run is waived at its end.
    let [owner, reader] = *pair.as_ref().unwrap_or(&[&devices[0]; 2]);
    let (owner, reader) = (sample.open(owner)?, sample.open(reader)?);
    let mut n = sample.default_size(1 << 20, 10_001);
    for gpu in [&owner, &reader] {
        n = gpu.fit("--n", args.n, || n, |n| (8 * n, 12 * n))?;
    }
    println!("The pool is on {owner}\nThe kernel is on {reader}\n");
    let mut values = sample.random(n, 0..u32::MAX);
    let pinned = LockedBuffer::from_slice(&values)?;
    let (module, mut result) = (
        module!(reader, stream_ordered_allocation_p2p_kernels)?,
        reader.upload(&vec![u32::MAX; n])?,
    );
    let reverse = kernel!(module, kernels::reverse)?;
    let blocks = reader.resident_blocks(&reverse, THREADS)?;

    // A pool has its own list of who may use it: peer access between the contexts would not cover it.
    let pool = Pool::of(&owner)?;
    pool.grant_access(&reader)?;

    // An event is made and recorded on one device, but any device's stream can wait for it.
    owner.make_current()?;
    let (shared, filled) =
        (pool.allocate::<u32>(n, owner.stream())?, Event::new(EventFlags::DISABLE_TIMING)?);
    // SAFETY: the two have one length, and `pinned` is left alone until the download below.
    unsafe { shared.index(..).async_copy_from(&pinned[..], owner.stream()) }?;
    filled.record(owner.stream())?;

    reader.make_current()?;
    let (stream, read) = (reader.stream(), Event::new(EventFlags::DISABLE_TIMING)?);
    stream.wait_for(&filled)?;
    // SAFETY: one event orders it after the upload, and the other before the free.
    unsafe { launch!(reverse<<<blocks, THREADS, 0, stream>>>(&*shared, &mut result)) }?;
    read.record(stream)?;

    owner.make_current()?;
    owner.stream().wait_for(&read)?;
    drop(shared); // which is queued on the owner's stream

    values.reverse();
    check::equal("the result", &result.download()?, &values)?;
    println!("The kernel's result is right");
    pair.map(drop)
}
