//! Shares one buffer with child processes, by an IPC memory handle.

use sdk::{Gpu, Process, Sample, check, kernel, launch, module, runtime::ipc};
use simple_ipc_kernels as kernels;
use std::process::ExitCode;

const THREADS: usize = 256;

/// Has child processes square the parts of one buffer on the device.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// The number of child processes
    #[arg(long, default_value_t = 2, value_parser = sdk::count(1..=16usize))]
    children: usize,
}

fn main() -> ExitCode {
    sdk::run(simple_ipc)
}

fn simple_ipc(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    if let Some(parent) = Process::parent()? {
        return be_child(&gpu, parent);
    }
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1 << 24, 1 << 20, 1001));
    let n = gpu.fit_arrays::<u32, _>("--n", args.n, default, 1)?;
    println!("{gpu}\n\nSharing {n} elements with {} child process(es)", args.children);
    let values = sample.random(n, 2..1u32 << 16);
    let mut buffer = gpu.upload(&values)?;

    // SAFETY: each child has its own part. This process keeps away until all have dropped their buffers.
    let handle = unsafe { ipc::export(&mut buffer) }?;
    let mut children = Vec::new();
    for number in 0..args.children {
        let mut child = Process::spawn(&gpu)?;
        child.send(handle)?;
        child.send([number, number + 1].map(|edge| edge * n / args.children))?;
        children.push(child);
    }
    children.iter_mut().try_for_each(|child| child.receive::<u8>().map(drop))?;

    check::equal(
        "values",
        &buffer.download()?,
        &Vec::from_iter(values.iter().map(|value| value.pow(2))),
    )?;
    children.into_iter().try_for_each(Process::join)
}

fn be_child(gpu: &Gpu, mut parent: Process) -> sdk::Result {
    let (handle, [start, end]) = (parent.receive()?, parent.receive::<[usize; 2]>()?);
    // SAFETY: as in the parent.
    let mut buffer = unsafe { ipc::import::<u32>(gpu, handle) }?;
    let module = module!(gpu, simple_ipc_kernels)?;
    let square = kernel!(module, kernels::square)?;
    launch!(square<<<(end - start).div_ceil(THREADS), THREADS>>>(&mut buffer, start, end))?;
    // Nothing orders the work of two processes, so this one must wait before it says that it is done.
    gpu.synchronize()?;
    drop(buffer);
    parent.send(1u8)
}
