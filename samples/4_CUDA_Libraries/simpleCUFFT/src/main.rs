//! Convolves a signal with a filter: a transform of each, a multiplication, and a transform back.

mod cufft;

use cuda_libraries::CUFFT;
use cufft::{Direction, Plan};
use primitives::{Primitives, Queue};
use sdk::{Buffer, Result, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

type Complex = primitives::Complex<f32>;
type Transform<'a> = dyn FnMut(&Buffer<Complex>, &mut Buffer<Complex>, Direction) -> Result + 'a;

/// Convolves a complex signal with a filter, by the primitives library's FFT and by cuFFT.
#[derive(clap::Parser)]
struct Args {
    /// The length of the signal [default: 50]
    #[arg(long, value_parser = sdk::count(1..=1usize << 28))]
    n: Option<usize>,
    /// The length of the filter
    #[arg(long, default_value_t = 11, value_parser = sdk::count(1..=1usize << 20))]
    filter: usize,
}

fn main() -> ExitCode {
    sdk::run(simple_cufft)
}

fn simple_cufft(args: Args, sample: &mut Sample) -> Result {
    let gpu = sample.open_device()?;
    // A transform's convolution wraps around, so zeros make room for all of the result. Powers of two are fastest.
    let padded = |n: usize| (n + args.filter - 1).next_power_of_two();
    let bytes = |n: u128| (56 * padded(n as usize) as u128, 32 * padded(n as usize) as u128);
    let n = gpu.fit("--n and --filter", args.n, || 50, bytes)?;
    let len = padded(n);
    println!("{gpu}\n\nA signal of {n} and a filter of {}, padded to {len}", args.filter);
    let [signal, filter] = [n, args.filter].map(|len| {
        Vec::from_iter(
            sample.random(2 * len, -1.0f32..1.0).chunks(2).map(|it| Complex::new(it[0], it[1])),
        )
    });
    let upload = |values: &[Complex]| {
        gpu.upload(&[values, &vec![Complex::default(); len - values.len()]].concat())
    };
    let (device_signal, device_filter) = (upload(&signal)?, upload(&filter)?);
    let module = module!(gpu, simple_cufft_kernels)?;
    let multiply_spectra = kernel!(module, simple_cufft_kernels::multiply_spectra)?;

    let mut convolve = |name: &str, scale: f32, transform: &mut Transform| {
        let (mut spectrum, mut response, mut result) =
            (gpu.zeros(len)?, gpu.zeros(len)?, gpu.zeros(len)?);
        transform(&device_filter, &mut response, Direction::Forward)?;
        let time = gpu.time(|| {
            transform(&device_signal, &mut spectrum, Direction::Forward)?;
            launch!(multiply_spectra<<<len.div_ceil(THREADS as usize), THREADS>>>(&response, scale, &mut spectrum))?;
            transform(&spectrum, &mut result, Direction::Inverse)
        })?;
        println!("{name:<16}{:>9.4} ms", sample.milliseconds(name, time));
        verify(name, &signal, &filter, &result.download()?)
    };

    let primitives = Primitives::load(&gpu)?;
    let mut queue = Queue::new(&primitives)?;
    convolve("primitives", 1.0, &mut |input, output, direction| match direction {
        Direction::Forward => queue.fft(input, [len], output),
        Direction::Inverse => queue.inverse_fft(input, [len], output),
    })?;
    println!("The kernel's result is right");

    // cuFFT's inverse does not divide by the length, so the kernel does.
    let plan = Plan::new(&gpu, len)?;
    convolve("cuFFT", 1.0 / len as f32, &mut |input, output, direction| {
        plan.execute(input, output, direction)
    })?;
    println!("{CUFFT}'s result is right");
    Ok(())
}

/// Compares a `result` with the convolution's definition.
fn verify(name: &str, signal: &[Complex], filter: &[Complex], result: &[Complex]) -> Result {
    let wide = |it: &Complex| primitives::Complex::new(f64::from(it.re), f64::from(it.im));
    let expected = |at: usize| {
        let terms = filter
            .iter()
            .enumerate()
            .filter_map(|(i, tap)| Some(wide(signal.get(at.checked_sub(i)?)?) * wide(tap)));
        terms.fold(Default::default(), |sum: primitives::Complex<f64>, term| sum + term)
    };
    // Each of the transforms' stages rounds, and spreads that over all the values.
    let energy = |values: &[Complex]| values.iter().map(|it| wide(it).norm_sqr()).sum::<f64>();
    let typical = (energy(signal) * energy(filter) / result.len() as f64).sqrt();
    let tolerance = 8.0 * f64::from(f32::EPSILON) * f64::from(result.len().ilog2() + 1) * typical;
    let parts = check::places([result.len()], 4 * filter.len()).flat_map(|at| {
        let (got, expected) = (wide(&result[at]), expected(at));
        [(at, got.re, expected.re), (at, got.im, expected.im)]
    });
    check::close_at(&format!("{name}: the result"), parts, tolerance)
}
