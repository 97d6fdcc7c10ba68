//! Turns each row of logits into probabilities with one of a ladder of kernels, and reports the rate.

mod reference;

use arrays::Files;
use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use sdk::{Gpu, Rates, Sample, Steps, check, kernel, launch};
use softmax_kernels::{THREADS, fused, online, passes};
use std::{process::ExitCode, time::Duration};
use support::{DeviceCell, row::Share};

const PTX: &str = sdk::ptx!(softmax_kernels);

/// The signature of the safe steps.
type Softmax = fn(&[f32], &[DeviceCell<f32>], usize);

/// Computes the softmax of each row of an f32 matrix, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["rows", "columns", "scale"])))]
struct Args {
    /// How many rows there are [default: 8192]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=i32::MAX as usize))]
    rows: Option<usize>,
    /// The length of a row [default: 4096]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=u32::MAX as usize))]
    columns: Option<usize>,
    /// The random logits lie between this and its negative
    #[arg(long, default_value = "4", value_parser = sdk::real(1e-38..=1e38))]
    scale: f64,
    /// The step of the ladder to run
    #[arg(long, default_value = "fused")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// One pass for the maximum, one for the sum, and one for the results
    Passes,
    /// The maximum and the sum in one pass
    Online,
    /// The row stays in registers, and is read once, with vector loads
    Fused,
}

fn main() -> ExitCode {
    sdk::run(softmax)
}

fn softmax(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_rows()?, sample.open_device()?);
    let [rows, columns] = gpu.fit(
        "--rows, --columns and --input",
        file.as_ref().map_or([args.rows, args.columns], |(_, sides)| sides.map(Some)),
        || sample.default_size_on(&gpu, [8192, 4096], [128, 4096], [6, 1100]),
        |[rows, columns]| (8 * rows * columns, 8 * rows * columns),
    )?;
    println!("{gpu}\n\nSoftmax of {rows} rows of {columns}");

    let scale = args.scale as f32;
    let (axes, logits) = match file {
        Some((file, _)) => (file.axes()?, file.read()?),
        None => (vec![rows, columns], sample.random(rows * columns, -scale..scale)),
    };
    let input = DeviceBuffer::from_slice(&logits)?;
    let mut output = check::poisoned(logits.len())?;
    let mut result = vec![0.0; logits.len()];

    let module = gpu.load(PTX)?;
    let mut rates = Rates::of_memory(&gpu, 8 * logits.len() as u128)?; // one read and one write
    for (step, name) in args.kernel.iter() {
        check::poison(&mut output)?;
        let time = run(&gpu, &module, step, &input, &mut output, columns)?;
        output.copy_to(&mut result)?;
        reference::check(&name, &logits, &result, columns)?;
        rates.add(&name, time);
    }

    let fastest = rates.report(sample)?;
    println!("Throughput = {:.2} GB/s, Time = {:.5} ms", fastest.rate, fastest.seconds * 1e3);
    args.files.output.write_rows(&axes, &result)
}

/// Times one step.
fn run(
    gpu: &Gpu,
    module: &Module,
    step: Step,
    input: &DeviceBuffer<f32>,
    output: &mut DeviceBuffer<f32>,
    columns: usize,
) -> sdk::Result<Duration> {
    let kernel = match step {
        Step::Passes => kernel!(module, passes::passes as Softmax)?,
        Step::Online => kernel!(module, online::online as Softmax)?,
        // A vector must be aligned, and only then is every row.
        Step::Fused if columns.is_multiple_of(4) => {
            return run_fused::<4, 8>(gpu, module, input, output, columns);
        }
        Step::Fused => return run_fused::<1, 32>(gpu, module, input, output, columns),
    };
    let rows = input.len() / columns;
    gpu.time(|| launch!(kernel<<<rows, THREADS>>>(input, &mut *output, columns)))
}

fn run_fused<const N: usize, const TURNS: usize>(
    gpu: &Gpu,
    module: &Module,
    input: &DeviceBuffer<f32>,
    output: &mut DeviceBuffer<f32>,
    columns: usize,
) -> sdk::Result<Duration> {
    let (fused, rows) = (kernel!(module, fused::fused::<N, TURNS>)?, input.len() / columns);
    let (blocks, threads) = Share::<N, TURNS>::launch_shape(rows, columns);
    // SAFETY: the launch has that shape, both buffers have that size, and `N` divides a row.
    gpu.time(|| unsafe { launch!(fused<<<blocks, threads>>>(input, &mut *output, rows, columns)) })
}
