//! Times repeated passes over a table, with and without a persisting window in the L2 cache.

use sdk::{Sample, check, kernel, launch, module, runtime::Persisting};
use simple_attributes_kernels as kernels;
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Times repeated passes over a table, with and without a part of the L2 cache set aside for it.
#[derive(clap::Parser)]
struct Args {
    /// The message's 64-bit words [default: 33554432]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
    /// The table's words [default: half of what can be set aside]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    table: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(simple_attributes)
}

fn simple_attributes(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let capacity = Persisting::capacity(&gpu)?;
    let default = || {
        let table = (capacity / 16) as u32;
        sample.default_size_on(&gpu, [1 << 25, table], [1 << 20, table], [2001, 300])
    };
    let [n, len] = gpu.fit("--n and --table", [args.n, args.table], default, |[n, len]| {
        (16 * n + 8 * len, 24 * n + 8 * len)
    })?;
    println!(
        "{gpu}\n\nA table of {} KiB, and up to {} KiB of L2 cache for it",
        len.div_ceil(128),
        capacity / 1024
    );
    let mut message = sample.random(n as usize + len as usize, 0..=u64::MAX);
    let table = message.split_off(n as usize);
    let expected = Vec::from_iter(message.iter().zip(table.iter().cycle()).map(|(a, b)| a ^ b));
    let (message, table) = (gpu.upload(&message)?, gpu.upload(&table)?);

    let module = module!(gpu, simple_attributes_kernels)?;
    let (scramble, stream) = (kernel!(module, kernels::scramble)?, gpu.stream());
    let blocks = gpu.resident_blocks(&scramble, THREADS)?;
    let mut measure = |name: &str| {
        let mut scrambled = gpu.zeros(message.len())?;
        // SAFETY: the stream is ordered with the buffers' copies.
        let time = gpu.time(|| unsafe {
            launch!(scramble<<<blocks, THREADS, 0, stream>>>(&message, &table, &mut scrambled))
        })?;
        println!("{name:<12}{:>9.3} ms", sample.milliseconds(name, time));
        check::equal(name, &scrambled.download()?, &expected)
    };
    measure("normal")?;
    // It holds for this stream's kernels, until it is dropped.
    let _window = Persisting::new(&gpu, stream, &table)?;
    measure("persisting")
}
