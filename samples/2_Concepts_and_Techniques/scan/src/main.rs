//! Computes an exclusive prefix sum with one of a ladder of kernels, and reports the rate.

mod input;
mod ladder;
mod verify;

use arrays::Files;
use cust::memory::{CopyDestination, DeviceBuffer, DeviceCopy, DeviceSlice};
use ladder::{Kernels, Ladder, Level, Step};
use primitives::{Primitives, Queue, op};
use scan_kernels::THREADS;
use sdk::{Gpu, Rates, Sample, Steps, check, launch};
use std::process::ExitCode;
use verify::Expected;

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

/// What the last step can scan: integers and floats of 32 or 64 bits.
trait Number: op::Number + arrays::Number + DeviceCopy + Default {}

impl<T: op::Number + arrays::Number + DeviceCopy + Default> Number for T {}

fn main() -> ExitCode {
    sdk::run(input::run)
}

/// `input::run` chooses the type and gets the numbers.
fn scan<T: Number>(
    args: &Args,
    sample: &mut Sample,
    gpu: &Gpu,
    steps: Vec<(Step, String)>,
    values: Vec<T>,
) -> sdk::Result {
    let (n, mut input) = (values.len(), DeviceBuffer::from_slice(&values)?);
    let (mut output, expected) = (check::poisoned(n)?, Expected::new(values));

    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(gpu)?);
    // The least that any scan can do is to read each number once and write it once.
    let mut rates = Rates::of_memory(gpu, (2 * n * size_of::<T>()) as u128)?;
    let mut sums = vec![T::zeroed(); n];
    for (step, name) in &steps {
        // Made afresh, so that no step passes on the tile sums that another has left.
        let mut ladder = Ladder::new(gpu, &module, &primitives, n)?;
        ladder.prepare(*step, &input, &mut output)?;
        rates.add(name, gpu.time(|| ladder.start(*step, &input, &mut output))?);
        output.copy_to(&mut sums)?;
        expected.check(name, &sums)?;
    }
    if T::IS_FLOAT {
        drop(expected);
        let mut queue = Queue::new(&primitives)?;
        verify::second_scan(&mut queue, &mut input, &mut output, &mut sample.rng())?;
    }

    let sdk::Rate { seconds, index, .. } = rates.report(sample)?;
    println!(
        "scan, Throughput = {:.4} MElements/s, Time = {seconds:.5} s, Size = {n} Elements, \
         NumDevsUsed = 1, Workgroup = {}",
        n as f64 / seconds / 1e6,
        steps[index].0.threads()
    );
    args.files.output.write(&[n], &sums)
}

/// Queues the first step. A block can scan only its own tile. What it lacks is the sum of the tiles
/// before it, and that is a scan again, of the tiles' sums.
fn by_blocks(
    kernels: &Kernels,
    input: &DeviceSlice<u32>,
    output: &mut DeviceSlice<u32>,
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
