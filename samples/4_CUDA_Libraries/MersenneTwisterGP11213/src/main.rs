//! Makes random numbers on the GPU with two kinds of generator, and the same ones on the host.

use cuda_libraries::{CURAND, Handle, Raw, functions, output};
use sdk::{Result, Sample, check, kernel, launch, module};
use std::{ffi::c_int, process::ExitCode};
use support::random::Philox;

const THREADS: u32 = 256;
/// The Mersenne Twister for graphics processors, whose period is 2^11213 - 1.
const MTGP32: c_int = 141;

functions! {
    CURAND;
    fn curandCreateGenerator(generator: *mut Raw, kind: c_int);
    fn curandCreateGeneratorHost(generator: *mut Raw, kind: c_int);
    fn curandDestroyGenerator(generator: Raw);
    fn curandSetPseudoRandomGeneratorSeed(generator: Raw, seed: u64);
    fn curandGenerateUniform(generator: Raw, numbers: *mut f32, count: usize);
}

/// Times a Rust kernel's Philox and cuRAND's MTGP32.
#[derive(clap::Parser)]
struct Args {
    /// How many numbers to make [default: 2400000]
    #[arg(long, value_parser = sdk::count(1..=1usize << 34))]
    count: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(mersenne_twister)
}

fn mersenne_twister(args: Args, sample: &mut Sample) -> Result {
    let gpu = sample.open_device()?;
    let count = gpu.fit(
        "--count",
        args.count,
        || sample.default_size(2_400_000, 10_001),
        |n| (4 * n + 16, 8 * n + 32),
    )?;
    println!("{gpu}\n\n{count} numbers");

    // Philox encrypts a counter, so the host can compute any one of its numbers.
    let (philox, module) = (Philox::new(sample.seed()), module!(gpu, mersenne_twister_kernels)?);
    let uniform = kernel!(module, mersenne_twister_kernels::uniform)?;
    let (blocks, mut fours) = (
        gpu.resident_blocks(&uniform, THREADS)?,
        gpu.upload(&vec![[f32::NAN; 4]; count.div_ceil(4)])?,
    );
    let time = gpu.time(|| launch!(uniform<<<blocks, THREADS>>>(philox, &mut fours)))?;
    println!(
        "{:<24}{:>8.2} GNumbers/s",
        "Philox, in Rust",
        sample.billions("Philox", count as f64, time, "GNumbers/s")
    );
    let numbers = fours.download()?.into_flattened();
    let fraction =
        |at: usize| f64::from(philox.draw([(at / 4) as u32, 0, 0, 0])[at % 4]) / 2f64.powi(32);
    check::close_at(
        "Philox",
        check::places([count], 64).map(|at| (at, numbers[at].into(), fraction(at))),
        f32::EPSILON.into(),
    )?;
    check_mean("Philox", &numbers[..count])?;
    println!("The kernel's result is right");
    drop((fours, numbers));

    // A Mersenne Twister has a state, so the host must run a whole generator of its own from the same seed.
    CURAND.open(&gpu)?;
    let (mut numbers, mut expected) = (gpu.upload(&vec![f32::NAN; count])?, vec![f32::NAN; count]);
    // SAFETY: each generator is made, seeded, and then given room for `count` numbers in its own kind of memory.
    let time = unsafe {
        let on_device =
            Handle::new(&gpu, |out| curandCreateGenerator(out, MTGP32), curandDestroyGenerator)?;
        let on_host = Handle::new(
            &gpu,
            |out| curandCreateGeneratorHost(out, MTGP32),
            curandDestroyGenerator,
        )?;
        for (generator, start) in
            [(&on_device, output(&mut numbers)?), (&on_host, expected.as_mut_ptr())]
        {
            curandSetPseudoRandomGeneratorSeed(generator.raw(), sample.seed())?;
            curandGenerateUniform(generator.raw(), start, count)?;
        }
        check::equal("MTGP32", &numbers.download()?, &expected)?;
        gpu.time(|| curandGenerateUniform(on_device.raw(), output(&mut numbers)?, count))?
    };
    let rate = sample.billions("MTGP32", count as f64, time, "GNumbers/s");
    println!("{:<24}{rate:>8.2} GNumbers/s", format!("MTGP32, by {CURAND}"));
    check_mean("MTGP32", &expected)
}

/// Two generators could agree and both be wrong. Chance exceeds six standard errors once in 500 million runs.
fn check_mean(name: &str, numbers: &[f32]) -> Result {
    let count = numbers.len() as f64;
    let mean = numbers.iter().map(|&it| f64::from(it)).sum::<f64>() / count;
    check::close(&format!("the mean of {name}"), &[mean], &[0.5], 6.0 / (12.0 * count).sqrt())
}
