//! Computes an exclusive prefix sum with one of a ladder of kernels, and reports the rate.

mod file;
mod ladder;

use arrays::{Files, Input, Word};
use cust::prelude::DeviceBuffer;
use ladder::{Kernels, Ladder, Level, Step};
use primitives::Primitives;
use rand::RngExt;
use scan_kernels::THREADS;
use sdk::{Rates, Sample, Steps, check, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(scan_kernels);

/// Sets each element to the sum of those before it, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n"])))]
struct Args {
    /// The number of elements [default: 6815744]
    #[arg(long, value_parser = sdk::count(1..=1usize << 40))]
    n: Option<usize>,
    /// The step of the ladder to run
    #[arg(long, default_value = "look-back")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(scan)
}

fn scan(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_list(usize::MAX)?, sample.open_device()?);
    let default = || sample.default_size(13 << 19, 40_003);
    let n = gpu.fit("--n and --input", file.as_ref().map(Input::len).or(args.n), default, |n| {
        (8 * n + n / 64, 8 * n)
    })?;
    println!("{gpu}\n\nScanning {n} elements");

    let mut rng = sample.rng();
    let (word, mut values) = match file {
        Some(file) => file::read(file)?,
        None => (Word::Unsigned, (0..n).map(|_| rng.random()).collect()),
    };
    let input = DeviceBuffer::from_slice(&values)?;
    let mut output = check::poisoned(n)?;

    // The host's scan, in place. The sums wrap, which makes them exact in any order.
    let mut sum = 0u32;
    for value in &mut values {
        (*value, sum) = (sum, sum.wrapping_add(*value));
    }

    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(&gpu)?);
    // The least that any scan can do is to read each number once and write it once.
    let mut rates = Rates::of_memory(&gpu, 2 * size_of_val(&values[..]) as u128)?;
    for (step, name) in args.kernel.iter() {
        // Made afresh, so that no step passes on the tile sums that another has left.
        let mut ladder = Ladder::new(&gpu, &module, &primitives, n)?;
        check::poison(&mut output)?;
        rates.add(&name, gpu.time(|| ladder.start(step, &input, &mut output))?);
        check::equal(&format!("{name}: output"), &output.as_host_vec()?, &values)?;
    }

    let sdk::Rate { seconds, index, .. } = rates.report(sample)?;
    println!(
        "scan, Throughput = {:.4} MElements/s, Time = {seconds:.5} s, Size = {n} Elements, \
         NumDevsUsed = 1, Workgroup = {}",
        n as f64 / seconds / 1e6,
        args.kernel.iter().nth(index).map_or(0, |(step, _)| step.threads())
    );
    word.write(&args.files.output, &[n], values) // which every step has given
}

/// Queues the first step. A block can scan only its own tile. What it lacks is the sum of the tiles
/// before it, and that is a scan again, of the tiles' sums.
fn by_blocks(
    kernels: &Kernels,
    input: &DeviceBuffer<u32>,
    output: &mut DeviceBuffer<u32>,
    levels: &mut [Level],
) -> sdk::Result {
    let [Level { sums, offsets }, above @ ..] = levels else { return Ok(()) };
    let Kernels { stream, scan_tiles, add_offsets, .. } = kernels;
    let (tiles, threads) = (sums.len() as u32, THREADS as u32);
    // SAFETY: the output is as long as the input, and the level has a sum and an offset for each tile.
    unsafe {
        launch!(scan_tiles<<<tiles, threads, 0, stream>>>(input, &mut *output, &mut *sums))?;
        by_blocks(kernels, sums, offsets, above)?;
        launch!(add_offsets<<<tiles, threads, 0, stream>>>(&*offsets, output, input.len()))
    }
}
