//! Adds two vectors that stay in the host's memory.

use sdk::{Mapped, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Adds two vectors in mapped host memory.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// Pin ordinary memory where it is, in place of having the driver allocate it
    #[arg(long = "use_generic_memory")]
    in_place: bool,
}

fn main() -> ExitCode {
    sdk::run(simple_zero_copy)
}

fn simple_zero_copy(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 20, 10_001), |n| (0, 16 * n))?;
    println!("{gpu}\n");
    println!("Host memory: {}", if args.in_place { "pinned in place" } else { "from the driver" });
    let a = Mapped::new(&gpu, sample.random(n, -1.0f32..1.0), args.in_place)?;
    let b = Mapped::new(&gpu, sample.random(n, -1.0f32..1.0), args.in_place)?;
    let mut sum = Mapped::new(&gpu, vec![f32::NAN; n], args.in_place)?;

    let module = module!(gpu, simple_zero_copy_kernels)?;
    let (add, stream) = (kernel!(module, simple_zero_copy_kernels::add)?, gpu.stream());
    let blocks = gpu.resident_blocks(&add, THREADS)?;
    // SAFETY: the timer waits for the kernel before the host looks.
    let time =
        gpu.time(|| unsafe { launch!(add<<<blocks, THREADS, 0, stream>>>(&a, &b, &mut sum)) })?;
    // Each access crosses the bus, so this is the bus's bandwidth, and not that of the device's
    // memory.
    let rate = sample.billions("bandwidth", 12.0 * n as f64, time, "GB/s");
    println!("Added {n} elements in the host's memory at {rate:.1} GB/s");

    check::equal("sum", &sum, &Vec::from_iter(a.iter().zip(&*b).map(|(a, b)| a + b)))
}
