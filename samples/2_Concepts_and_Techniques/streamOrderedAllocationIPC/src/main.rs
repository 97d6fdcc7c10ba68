//! Shares a memory pool with a child process, and then one buffer after another from it.

use sdk::{Gpu, Process, Sample, check, kernel, launch, module, runtime::ipc::SharedPool};
use std::{os::fd::AsFd, process::ExitCode, time::Instant};
use stream_ordered_allocation_ipc_kernels as kernels;

const THREADS: usize = 256;

/// Has a child process work on one buffer after another, from a shared pool.
#[derive(clap::Parser)]
struct Args {
    /// The elements of a buffer [default: 4194304]
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    n: Option<usize>,
    /// The number of buffers
    #[arg(long, default_value_t = 4, value_parser = sdk::count(1..=100_000u32))]
    jobs: u32,
}

fn main() -> ExitCode {
    sdk::run(stream_ordered_allocation_ipc)
}

fn stream_ordered_allocation_ipc(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    if let Some(parent) = Process::parent()? {
        return be_child(&gpu, parent, args.jobs);
    }
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1 << 22, 1 << 18, 1001));
    let n = gpu.fit_arrays::<u32, _>("--n", args.n, default, 2)?;
    println!("{gpu}\n\n{} jobs of {n} elements", args.jobs);
    let pool = SharedPool::new(&gpu)?;
    let mut child = Process::spawn(&gpu)?;
    child.send_descriptor(pool.descriptor()?.as_fd())?;

    let mut times = Vec::new();
    for _ in 0..args.jobs {
        let values = sample.random(n, 0..1u32 << 31);
        let (mut buffer, start) = (pool.upload(&values)?, Instant::now());
        // SAFETY: this process keeps away from the buffer until the child says that it has dropped its own.
        child.send(unsafe { pool.export(&mut buffer) }?)?;
        child.receive::<u8>()?;
        times.push(start.elapsed());
        let expected =
            Vec::from_iter(values.iter().zip(1..).map(|(value, position)| value + position));
        check::equal("values", &buffer.download()?, &expected)?;
    }
    println!("The first, with the child's start: {:.3} ms", sample.milliseconds("first", times[0]));
    if let Some(&fastest) = times[1..].iter().min() {
        println!("The fastest of the others: {:.3} ms", sample.milliseconds("others", fastest));
    }
    child.join()
}

fn be_child(gpu: &Gpu, mut parent: Process, jobs: u32) -> sdk::Result {
    let pool = SharedPool::open(gpu, parent.receive_descriptor()?.as_fd())?;
    let module = module!(gpu, stream_ordered_allocation_ipc_kernels)?;
    let add_index = kernel!(module, kernels::add_index)?;
    for _ in 0..jobs {
        // SAFETY: as in the parent.
        let mut buffer = unsafe { pool.import::<u32>(parent.receive()?) }?;
        let blocks = buffer.len().div_ceil(THREADS);
        launch!(add_index<<<blocks, THREADS>>>(&mut buffer))?;
        gpu.synchronize()?;
        drop(buffer);
        parent.send(1u8)?;
    }
    Ok(())
}
