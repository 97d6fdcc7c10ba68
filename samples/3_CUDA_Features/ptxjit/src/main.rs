//! Writes a kernel in PTX, and has the driver link it with one that was built from Rust.

mod source;

use ptxjit_kernels as kernels;
use sdk::{Sample, check, kernel, launch};
use std::{process::ExitCode, time::Instant};

const PTX: &str = sdk::ptx!(ptxjit_kernels);
const THREADS: u32 = 256;

/// Evaluates a random polynomial, with a kernel that is written for it and with a general one.
#[derive(clap::Parser)]
struct Args {
    /// The number of points [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 31))]
    n: Option<u32>,
    /// The polynomial's degree
    #[arg(long, default_value_t = 32, value_parser = sdk::count(0..=1000usize))]
    degree: usize,
    /// Print the PTX that is written
    #[arg(long)]
    show: bool,
}

fn main() -> ExitCode {
    sdk::run(ptxjit)
}

fn ptxjit(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1 << 20, 1 << 16, 1001));
    let n = gpu.fit_arrays::<u32, _>("--n", args.n, default, 2)?;
    println!("{gpu}\n");
    let coefficients = sample.random(args.degree + 1, 0..=u32::MAX);
    let written = source::write(PTX, &coefficients);
    if args.show {
        println!("{written}");
    }

    let start = Instant::now();
    let module = gpu.link(&[PTX, &written])?;
    println!("CUDA Link Completed in {:.3} ms", sample.milliseconds("link", start.elapsed()));

    let (special, general) =
        (kernel!(module, source::special)?, kernel!(module, kernels::general)?);
    let (blocks, stream, on_device) =
        (n.div_ceil(THREADS), gpu.stream(), gpu.upload(&coefficients)?);
    let (mut first, mut second) = (gpu.zeros::<u32>(n as usize)?, gpu.zeros::<u32>(n as usize)?);
    // SAFETY: the buffer has `n` elements, and the stream is ordered with its other work.
    let special_time =
        gpu.time(|| unsafe { launch!(special<<<blocks, THREADS, 0, stream>>>(&mut first, n)) })?;
    let general_time =
        gpu.time(|| launch!(general<<<blocks, THREADS>>>(&on_device, &mut second)))?;

    let expected = Vec::from_iter((0..n).map(|i| reference(&coefficients, i)));
    for (name, time, values) in
        [("written", special_time, first), ("general", general_time, second)]
    {
        check::equal(name, &values.download()?, &expected)?;
        println!("The {name} kernel: {:.4} ms", sample.milliseconds(name, time));
    }
    Ok(())
}

/// As a sum of powers.
fn reference(coefficients: &[u32], i: u32) -> u32 {
    let x = (u64::from(i ^ (i / 128)) * 2_654_435_761) as u32;
    let add_term = |(sum, power): (u32, u32), &coefficient: &u32| {
        (sum.wrapping_add(coefficient.wrapping_mul(power)), power.wrapping_mul(x))
    };
    coefficients.iter().rev().fold((0, 1), add_term).0
}
