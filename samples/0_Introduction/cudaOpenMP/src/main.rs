//! Shares an array out among host threads, each of which has a GPU work on its part.
#![forbid(unsafe_code)]

use cuda_open_mp_kernels as kernels;
use sdk::{Error, Gpu, Sample, check, kernel, launch, module};
use std::{process::ExitCode, thread};

const THREADS: usize = 128;
const CONSTANT: i32 = 3;

/// Adds a constant to an array, with a host thread for each GPU.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 8192 for each GPU]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// The most host threads, which take equal parts [default: one for each GPU]
    #[arg(long, value_parser = sdk::count(1..=256usize))]
    threads: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(cuda_open_mp)
}

fn cuda_open_mp(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpus = sample.open_all_devices()?;
    let threads = args.threads.unwrap_or(gpus.len());
    let (mut n, parts_each) = (8192 * gpus.len(), threads.div_ceil(gpus.len()) as u128);
    for gpu in &gpus {
        n = gpu.fit(
            "--n",
            args.n,
            || n,
            |n| (4 * n.div_ceil(threads as u128) * parts_each, 12 * n),
        )?;
        println!("{gpu}");
    }
    let mut values = sample.random(n, -1000..1000);
    let expected = Vec::from_iter(values.iter().map(|value| value + CONSTANT));

    thread::scope(|scope| {
        let mut workers = Vec::new();
        for (number, part) in values.chunks_mut(n.div_ceil(threads)).enumerate() {
            let gpu = &gpus[number % gpus.len()];
            println!(
                "CPU thread {number} uses CUDA device {}, for {} elements",
                gpu.info().index,
                part.len()
            );
            workers.push(thread::Builder::new().spawn_scoped(scope, move || add_on(gpu, part))?);
        }
        workers
            .into_iter()
            .try_for_each(|it| it.join().map_err(|_| Error::new("a thread panicked"))?)
    })?;
    check::equal("values", &values, &expected)
}

/// An ordinary program for one GPU.
fn add_on(gpu: &Gpu, values: &mut [i32]) -> sdk::Result {
    let module = module!(gpu, cuda_open_mp_kernels)?;
    let (add_constant, mut on_device) =
        (kernel!(module, kernels::add_constant)?, gpu.upload(values)?);
    launch!(add_constant<<<values.len().div_ceil(THREADS), THREADS>>>(CONSTANT, &mut on_device))?;
    values.copy_from_slice(&on_device.download()?);
    Ok(())
}
