//! Estimates π from the share of random points in a square that fall inside its quarter circle.

mod counter;
mod variant;

use counter::{CountInline, Counter};
use cust::prelude::DeviceBuffer;
use mc_estimate_pi_kernels::{Points, Pseudo, Quasi, Span};
use mpi::World;
use sdk::{Error, Gpu, Kernel, Sample, check, format::scientific, launch};
use std::{f64::consts::PI, ops::Range, process::ExitCode};
use support::{Real, fma, random::Philox};
use variant::{Precision, Variant};

const PTX: &str = sdk::ptx!(mc_estimate_pi_kernels);

/// How many points the host recounts at the start of the run, and again at its end.
const RECOUNTED: u64 = 1 << 20;
/// Fewer than this to a thread, and its start and its part in the sum would outweigh them.
const POINTS_PER_THREAD: u32 = 32;

/// Estimates pi by Monte Carlo integration.
#[derive(clap::Parser)]
struct Args {
    /// The number of points, up to 1e12 [default: 100000]
    #[arg(long, value_parser = sdk::count(1..=10u64.pow(12)))]
    sims: Option<u64>,
    /// Threads in a block: a power of two from 32 to 1024
    #[arg(long, default_value_t = 128, value_parser = sdk::block_size)]
    block_size: u32,
    /// The type of the coordinates
    #[arg(long, value_enum, default_value_t)]
    precision: Precision,
    /// Where the points come from. A link named MC_EstimatePi<variant> changes the default
    #[arg(long, value_enum, ignore_case = true, default_value_t = Variant::from_program_name())]
    variant: Variant,
    #[command(flatten)]
    ranks: mpi::Flag,
}

fn main() -> ExitCode {
    mpi::run(|args: Args, sample, world| {
        let pseudo = Pseudo(Philox::new(sample.seed()));
        match (args.variant.is_quasi(), args.precision) {
            (false, Precision::Single) => estimate::<f32>(pseudo, args, sample, world),
            (false, Precision::Double) => estimate::<f64>(pseudo, args, sample, world),
            (true, Precision::Single) => estimate::<f32>(Quasi, args, sample, world),
            (true, Precision::Double) => estimate::<f64>(Quasi, args, sample, world),
        }
    })
}

fn estimate<T: Real>(
    source: impl Points,
    args: Args,
    sample: &mut Sample,
    world: &World,
) -> sdk::Result {
    let Args { variant, precision, block_size, .. } = args;
    let gpu = world.open_device(sample)?;
    let sims = args.sims.unwrap_or_else(|| sample.default_size(100_000, 10_001));
    let title = format!("Monte Carlo Estimate Pi (with {})", variant.description());
    println!("{title}\n{}\n", "=".repeat(title.len()));
    println!("Estimating Pi on GPU ({})\n", gpu.info().name);

    let module = gpu.load(PTX)?;
    let batch = variant.is_batch().then_some(sims);
    let mut counter = Counter::<_, T>::new(&gpu, &module, source, block_size, batch)?;
    // A point depends only on its number, so the ranks need only add their counts. Points are made in pairs.
    let pairs = world.share(sims.div_ceil(2) as usize);
    let own = 2 * pairs.start as u64..(2 * pairs.end as u64).min(sims).max(2 * pairs.start as u64);
    let own_time = gpu.time(|| counter.start(own.clone()))?;
    let own_hits = counter.hits()?;
    let hits: u64 = world.all_gather(&[own_hits])?.iter().sum();
    let seconds = world.all_gather(&[own_time.as_secs_f64()])?.into_iter().fold(0.0, f64::max);

    // The quarter circle covers π / 4 of the square.
    let estimate = 4.0 * hits as f64 / sims as f64;
    let (error, tolerance) = ((estimate - PI).abs(), variant.tolerance::<T>(sims));
    println!("Precision:      {precision}");
    println!("Number of sims: {sims}");
    println!("Tolerance:      {}", scientific(tolerance / PI));
    println!("GPU result:     {}", scientific(estimate));
    println!("Expected:       {}", scientific(PI));
    println!("Absolute error: {}", scientific(error));
    println!("Relative error: {}", scientific(error / PI));
    if !variant.is_quasi() {
        let standard_error = variant::standard_error(sims);
        println!("Standard error: {}", scientific(standard_error));
        sample.metric("standard_error", standard_error, "1");
    }
    println!("Points inside:  {hits}\n");
    let (rate, milliseconds) = (sims as f64 / seconds, seconds * 1e3);
    println!(
        "MonteCarloEstimatePi{variant}, Performance = {rate:.2} sims/s, \
         Time = {milliseconds:.2}(ms), NumDevsUsed = {}, Blocksize = {block_size}",
        world.size()
    );
    sample.detail("variant", variant.to_string());
    sample.detail("hits", hits);
    sample.metric("estimate", estimate, "1");
    sample.metric("performance", rate, "sims/s");
    sample.metric("time", milliseconds, "ms");

    recount(&mut counter, source, own, own_hits)?;
    if error > tolerance {
        return Err(Error::new(format!(
            "computed result ({estimate}) is not within {tolerance:e} of pi"
        )));
    }
    Ok(())
}

/// An estimate near π could hide a wrong point here and there. An exact recount of the first and last `numbers` cannot.
fn recount<P: Points, T: Real>(
    counter: &mut Counter<P, T>,
    source: P,
    numbers: Range<u64>,
    hits: u64,
) -> sdk::Result {
    let Range { start, end } = numbers;
    let is_whole = end - start <= RECOUNTED;
    let (first, last) =
        (start..end.min(start + RECOUNTED), end.saturating_sub(RECOUNTED) / 2 * 2..end);
    let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
    for numbers in [first, last].into_iter().take(if is_whole { 1 } else { 2 }) {
        counter.start(numbers.clone())?;
        on_device.push(counter.hits()?);
        on_host.push(numbers.filter(|&number| is_inside(source.point::<T>(number))).count() as u64);
    }
    check::equal("the recount", &on_device, &on_host)?;
    if is_whole { check::equal("the points inside", &[hits], &on_host) } else { Ok(()) }
}

/// Queues the kernel that makes the points of `span` in registers, and adds those inside to `hits`.
fn count_inline<P: Points>(
    gpu: &Gpu,
    count: &Kernel<CountInline<P>>,
    threads: u32,
    source: P,
    span: Span,
    hits: &mut DeviceBuffer<u64>,
) -> sdk::Result {
    let (blocks, stream) = (blocks(gpu, threads, span), gpu.stream());
    // SAFETY: the block and the grid are powers of two, and `hits` has one counter.
    unsafe { launch!(count<<<blocks, threads, 0, stream>>>(source, span, hits)) }
}

/// Up to several waves of blocks, so that little of the GPU idles during the last.
fn blocks(gpu: &Gpu, threads: u32, span: Span) -> u32 {
    let most = gpu.info().multiprocessors * 4096;
    (span.length / POINTS_PER_THREAD).min(most).next_power_of_two().div_ceil(threads)
}

/// The host's test. For its count to be exact, it must round y² - 1 as the kernel does.
fn is_inside<T: Real>([x, y]: [T; 2]) -> bool {
    fma(x, x, fma(y, y, T::from(-1.0))) < T::from(0.0)
}
