//! Normalises each row of a matrix with one of a ladder of kernels, and reports the rate.

mod problem;
mod reference;

use arrays::Files;
use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use layer_norm_kernels::{Bf16, Element, Norm, THREADS, fused, passes, welford};
use problem::Problem;
use sdk::{Gpu, Rates, Sample, Steps, check, kernel, launch};
use std::{path::PathBuf, process::ExitCode, time::Duration};
use support::{DeviceCell, row::Share};

const PTX: &str = sdk::ptx!(layer_norm_kernels);

/// The flags that describe random input.
const RANDOM: [&str; 3] = ["rows", "columns", "mean"];

/// The signature of the safe steps.
type Normalise<T> = fn(&[T], &[T], &[T], &[DeviceCell<T>], Norm);

/// Computes the layer norm or the RMS norm of each row of a matrix, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(RANDOM)))]
struct Args {
    /// How many rows there are [default: 8192]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=i32::MAX as usize))]
    rows: Option<usize>,
    /// The length of a row [default: 4096]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=u32::MAX as usize))]
    columns: Option<usize>,
    /// The random numbers lie within 1 of this
    #[arg(long, default_value = "0.5", value_parser = sdk::real(-1e6..=1e6))]
    mean: f64,
    /// The type of the input, the weights, the biases and the output. Sums are in f32
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value = "f32")]
    element: Type,
    /// RMS norm, which leaves the mean in
    #[arg(long)]
    rms: bool,
    /// What is added to the variance, from 1e-30 up
    #[arg(long, default_value = "1e-5", value_parser = sdk::real(1e-30..=1e30))]
    epsilon: f64,
    /// A file with a factor for each column of the --input [default: ones]
    #[arg(long, value_name = "FILE", requires = "input", conflicts_with_all = RANDOM)]
    weight: Option<PathBuf>,
    /// A file with a term for each column of the --input [default: zeros]
    #[arg(long, value_name = "FILE", requires = "input", conflicts_with_all = RANDOM)]
    bias: Option<PathBuf>,
    /// The step of the ladder to run
    #[arg(long, default_value = "fused")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Type {
    F32,
    Bf16,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// One pass for the mean, one for the variance, and one for the results
    Passes,
    /// The mean and the variance in one pass
    Welford,
    /// The row stays in registers, and is read once, with vector loads
    Fused,
}

/// The device's side of a [`Problem`].
struct Buffers<T: Element> {
    input: DeviceBuffer<T>,
    weight: DeviceBuffer<T>,
    bias: DeviceBuffer<T>,
    output: DeviceBuffer<T>,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample: &mut Sample| match args.element {
        Type::F32 => layer_norm::<f32, 4>(&args, sample),
        Type::Bf16 => layer_norm::<Bf16, 8>(&args, sample),
    })
}

/// `N` elements make a vector of 16 bytes.
fn layer_norm<T: Element, const N: usize>(args: &Args, sample: &mut Sample) -> sdk::Result {
    let (gpu, problem) = Problem::<T>::open(args, sample)?;
    let norm = Norm { epsilon: args.epsilon as f32, is_centred: !args.rms };
    let (len, columns) = (problem.input.len(), problem.weight.len());
    let kind = if args.rms { "RMS" } else { "Layer" };
    println!("{kind} norm of {} rows of {columns}, in {}", len / columns, T::NAME);

    let mut buffers = Buffers {
        input: DeviceBuffer::from_slice(&problem.input)?,
        weight: DeviceBuffer::from_slice(&problem.weight)?,
        bias: DeviceBuffer::from_slice(&problem.bias)?,
        output: check::poisoned(len)?,
    };
    let mut result = vec![T::default(); len];

    let module = gpu.load(PTX)?;
    let mut rates = Rates::of_memory(&gpu, 2 * size_of_val(&result[..]) as u128)?; // in, and out
    for (step, name) in args.kernel.iter() {
        check::poison(&mut buffers.output)?;
        let time = run::<T, N>(&gpu, &module, step, &mut buffers, norm)?;
        buffers.output.copy_to(&mut result)?;
        reference::check(&name, &problem, norm, &result)?;
        rates.add(&name, time);
    }

    let fastest = rates.report(sample)?;
    println!("Throughput = {:.2} GB/s, Time = {:.5} ms", fastest.rate, fastest.seconds * 1e3);
    // `.npy` has no bf16, and an f32 holds each exactly.
    drop(problem.input);
    args.files.output.write_rows(&problem.axes, &Vec::from_iter(result.into_iter().map(T::widen)))
}

/// Times one step.
fn run<T: Element, const N: usize>(
    gpu: &Gpu,
    module: &Module,
    step: Step,
    buffers: &mut Buffers<T>,
    norm: Norm,
) -> sdk::Result<Duration> {
    let columns = buffers.weight.len();
    let kernel = match step {
        Step::Passes => kernel!(module, passes::passes::<T> as Normalise<T>)?,
        Step::Welford => kernel!(module, welford::welford::<T> as Normalise<T>)?,
        // A vector must be aligned, and only then is every row.
        Step::Fused if !columns.is_multiple_of(N) => {
            return run_fused::<T, 1, 16>(gpu, module, buffers, norm);
        }
        // One warp holds such a row with four vectors to a thread.
        Step::Fused if columns <= 32 * 4 * N => {
            return run_fused::<T, N, 4>(gpu, module, buffers, norm);
        }
        Step::Fused => return run_fused::<T, N, 8>(gpu, module, buffers, norm),
    };
    let Buffers { input, weight, bias, output } = buffers;
    let rows = input.len() / columns;
    gpu.time(|| launch!(kernel<<<rows, THREADS>>>(&*input, &*weight, &*bias, &mut *output, norm)))
}

fn run_fused<T: Element, const N: usize, const TURNS: usize>(
    gpu: &Gpu,
    module: &Module,
    Buffers { input, weight, bias, output }: &mut Buffers<T>,
    norm: Norm,
) -> sdk::Result<Duration> {
    let (fused, rows) = (kernel!(module, fused::fused::<T, N, TURNS>)?, input.len() / weight.len());
    let (blocks, threads) = Share::<N, TURNS>::launch_shape(rows, weight.len());
    // SAFETY: the launch has that shape, the buffers were made for this size, and `N` divides a row.
    gpu.time(|| unsafe {
        launch!(fused<<<blocks, threads>>>(&*input, &*weight, &*bias, &mut *output, rows, norm))
    })
}
