//! Runs one generic kernel on three types.

use cust::{
    memory::DeviceCopy,
    prelude::{CopyDestination, DeviceBuffer, Module},
};
use sdk::{Sample, check, kernel, launch};
use simple_templates_kernels::{Complex, add_neighbours};
use std::{any::type_name, fmt::Debug, ops::Add, process::ExitCode};
use support::Pod;

const PTX: &str = sdk::ptx!(simple_templates_kernels);

/// Runs one generic kernel on f32s, i32s and complex numbers.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    regression: sdk::Regression,
}

fn main() -> ExitCode {
    sdk::run(simple_templates)
}

fn simple_templates(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let module = gpu.load(PTX)?;
    run::<f32, 32>(&module, &sample.random(32, -1.0..1.0))?;
    let integers = run::<i32, 64>(&module, &sample.random(64, -1000..1000))?;
    let parts = sample.random(2 * 128, -1.0..1.0);
    run::<Complex, 128>(&module, &Vec::from_iter(parts.chunks(2).map(|it| Complex(it[0], it[1]))))?;
    args.regression.save(&integers)
}

/// The host's side is generic too, and `kernel!` finds the instance for its `T` and `N`.
fn run<T, const N: usize>(module: &Module, values: &[T]) -> sdk::Result<Vec<T>>
where
    T: DeviceCopy + Pod + Add<Output = T> + PartialEq + Debug,
{
    let mut ring = DeviceBuffer::from_slice(&values[..N])?;
    let add = kernel!(module, add_neighbours::<T, N>)?;
    launch!(add<<<1, N>>>(&mut ring))?;
    let mut sums = values.to_vec();
    ring.copy_to(&mut sums)?; // which waits for the kernel

    let name = type_name::<T>().rsplit(':').next().unwrap_or_default();
    let expected = (0..N).map(|i| values[(i + N - 1) % N] + values[i] + values[(i + 1) % N]);
    check::equal(name, &sums, &Vec::from_iter(expected))?;
    println!("add_neighbours::<{name}, {N}>: OK");
    Ok(sums)
}
