//! Sums an array with one of a ladder of kernels, and reports the rate.

mod input;
mod ladder;
mod number;
mod verify;

use arrays::Files;
use cust::prelude::DeviceBuffer;
use input::Type;
use ladder::{Ladder, Pass, Settings, Step};
use number::Number;
use primitives::Primitives;
use sdk::{Gpu, Kernel, Rates, Sample, Steps, check, launch};
use std::process::ExitCode;
use verify::Expected;

const PTX: &str = sdk::ptx!(reduction_kernels);

/// Sums an array, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n"])))]
struct Args {
    /// The number of elements [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// The type of the elements [default: int, or that of the --input]
    #[arg(long = "type", value_name = "TYPE", value_enum, ignore_case = true)]
    element: Option<Type>,
    /// The step of the ladder to run. The SDK's numbers, 0 to 9, choose the nearest
    #[arg(long, default_value = "tuned")]
    kernel: Steps<Step>,
    /// Print a table of the rates at each power of two up to --n
    #[arg(long, conflicts_with = "input")]
    shmoo: bool,
    #[command(flatten)]
    files: Files,
    #[command(flatten, next_help_heading = "Options of the steps before the tuned one")]
    settings: Settings,
}

fn main() -> ExitCode {
    sdk::run(input::run)
}

/// `input::run` chooses the type and gets the numbers.
fn reduction<T: Number>(
    args: &Args,
    sample: &mut Sample,
    gpu: &Gpu,
    values: &[T],
    expected: Expected<T>,
) -> sdk::Result {
    let n = values.len();
    println!("Reducing array of type {}\n\n{n} elements", T::NAME);

    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(gpu)?);
    let mut ladder = Ladder::new(gpu, &module, &primitives, args.settings)?;
    if args.shmoo {
        shmoo(gpu, &mut ladder, &args.kernel, values)?;
    }

    let on_device = DeviceBuffer::from_slice(values)?;
    let mut rates = Rates::of_memory(gpu, size_of_val(values) as u128)?;
    let (mut total, mut workgroups) = (T::default(), Vec::new());
    for (step, name) in args.kernel.iter() {
        ladder.prepare(step, &on_device)?;
        rates.add(&name, gpu.time(|| ladder.start(step, &on_device))?);
        total = ladder.total()?;
        expected.check(&name, total, ladder.longest_chain(step, n))?;
        workgroups.push(ladder.threads(step));
    }

    let fastest = rates.report(sample)?;
    let threads = workgroups[fastest.index];
    println!(
        "Reduction, Throughput = {:.4} GB/s, Time = {:.5} s, Size = {n} Elements, \
         NumDevsUsed = 1, Workgroup = {threads}",
        fastest.rate, fastest.seconds
    );
    println!("\nGPU result = {total}\nCPU result = {}\n", expected.total);
    args.files.output.write(&[], &[total])?;
    println!("Test passed");
    Ok(())
}

/// Queues a reduction. Blocks cannot wait for each other, so each launch leaves one sum for each block,
/// and the next launch reduces those.
fn reduce<T: Number>(
    kernel: &Kernel<Pass<T>>,
    threads: u32,
    values: &DeviceBuffer<T>,
    levels: &mut [DeviceBuffer<T>],
) -> sdk::Result {
    let mut input = values;
    for block_sums in levels {
        let blocks = block_sums.len();
        launch!(kernel<<<blocks, threads>>>(input, &mut *block_sums))?;
        input = block_sums;
    }
    Ok(())
}

/// A small sum takes as long as its launches do, whatever the kernel. This shows where that ends.
fn shmoo<T: Number>(
    gpu: &Gpu,
    ladder: &mut Ladder<T>,
    steps: &Steps<Step>,
    values: &[T],
) -> sdk::Result {
    let names: Vec<String> = steps.iter().map(|(_, name)| format!("{name} (GB/s)")).collect();
    println!("\nElements, {}", names.join(", "));
    for values in (0..=values.len().ilog2()).map(|power| &values[..1 << power]) {
        let (on_device, expected) = (DeviceBuffer::from_slice(values)?, number::sum(values));
        print!("{}", values.len());
        for (step, name) in steps.iter() {
            ladder.prepare(step, &on_device)?;
            let timer = gpu.timer().within(std::time::Duration::from_millis(10));
            let time = timer.median(|| ladder.start(step, &on_device))?;
            check::equal(&format!("{name}: the sum"), &[ladder.total()?], &[expected])?;
            print!(", {:.4}", size_of_val(values) as f64 / time.as_secs_f64() / 1e9);
        }
        println!();
    }
    println!();
    Ok(())
}
