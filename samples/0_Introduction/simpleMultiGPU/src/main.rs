//! Gives each GPU a share of a sum, from one host thread.

use cust::{
    memory::{AsyncCopyDestination, DeviceBuffer, LockedBuffer},
    prelude::Module,
};
use sdk::{Gpu, Sample, check, kernel, launch};
use std::{process::ExitCode, time::Instant};

const PTX: &str = sdk::ptx!(simple_multi_gpu_kernels);
const THREADS: u32 = 256;

/// Sums an array on all the GPUs at once, or on the one that --device gives the index of.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 33554432]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

/// One GPU's part. Modules and buffers belong to the device that was current when they were made.
struct Share<'a> {
    gpu: &'a Gpu,
    module: Module,
    pinned: LockedBuffer<f32>,
    values: DeviceBuffer<f32>,
    total: DeviceBuffer<f32>,
}

fn main() -> ExitCode {
    sdk::run(simple_multi_gpu)
}

fn simple_multi_gpu(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpus = sample.open_all_devices()?;
    let mut n = sample.default_size(1 << 25, 10_001);
    for gpu in &gpus {
        n = gpu.fit("--n", args.n, || n, |n| (4 * n.div_ceil(gpus.len() as u128), 8 * n))?;
    }
    let part = n.div_ceil(gpus.len());
    println!("CUDA-capable device count: {}", gpus.len());
    let values = sample.random_addends(n);

    let mut shares = Vec::new();
    for (gpu, part) in gpus.iter().zip(values.chunks(part)) {
        gpu.make_current()?;
        let (module, pinned) = (gpu.load(PTX)?, LockedBuffer::from_slice(part)?);
        let (values, total) = (check::poisoned(part.len())?, DeviceBuffer::zeroed(1)?);
        shares.push(Share { gpu, module, pinned, values, total });
    }

    // Every GPU gets its work before the host waits for any. That is all that makes them overlap.
    let began = Instant::now();
    for Share { gpu, module, pinned, values, total } in &mut shares {
        gpu.make_current()?;
        let (add, stream) =
            (kernel!(module, simple_multi_gpu_kernels::add_to_total)?, gpu.stream());
        let blocks = gpu.resident_blocks(&add, THREADS)?;
        // SAFETY: the buffers have one length, and are left alone until the wait below.
        unsafe {
            values.async_copy_from(pinned, stream)?;
            launch!(add<<<blocks, THREADS, 0, stream>>>(&*values, total))?;
        }
    }
    let mut sum = 0.0;
    for Share { gpu, values, total, .. } in &shares {
        gpu.make_current()?;
        let total = total.as_host_vec()?[0]; // which waits for the kernel
        println!("  {gpu}: {} elements", values.len());
        sum += total;
    }
    println!("  GPU Processing time: {:.3} (ms)", sample.milliseconds("time", began.elapsed()));
    sample.detail("devices", shares.len());
    for share in shares {
        share.gpu.make_current()?; // so that it is dropped on its own device
    }

    let expected: f32 = values.iter().sum();
    println!("  GPU sum: {sum}\n  CPU sum: {expected}");
    check::equal("the sum", &[sum], &[expected])
}
