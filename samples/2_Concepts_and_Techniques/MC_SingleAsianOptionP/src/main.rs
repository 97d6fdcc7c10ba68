//! Prices an Asian option, which pays on the share's average price, by Monte Carlo simulation.

mod simulator;
mod verify;

use cust::prelude::DeviceBuffer;
use finance::{Contract, Terms};
use mc_single_asian_option_kernels::Walk;
use sdk::{Kernel, Sample, launch};
use simulator::{Simulate, Simulator};
use std::process::ExitCode;
use support::{Real, random::Philox};

const PTX: &str = sdk::ptx!(mc_single_asian_option_kernels);
const SDK_CONTRACT: Contract =
    Contract { spot: 40.0, strike: 35.0, rate: 0.03, volatility: 0.2, time: 1.0 / 3.0 };
const TRADING_DAYS: f64 = 261.0;
/// How many steps of paths the host repeats.
const REPEATED_STEPS: usize = 1 << 19;

/// Prices an option on the average of a share's daily prices.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    terms: Terms,
    /// The number of paths [default: 100000]
    #[arg(long, value_parser = sdk::count(1..=10usize.pow(12)))]
    sims: Option<usize>,
    /// Threads in a block: a power of two from 32 to 1024
    #[arg(long, default_value_t = 128, value_parser = sdk::block_size)]
    block_size: u32,
    /// The type of a path's numbers
    #[arg(long, default_value = "single", value_parser = ["single", "double"])]
    precision: String,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| match &*args.precision {
        "double" => price(&args, sample, |value| value),
        _ => price(&args, sample, |value| value as f32),
    })
}

fn price<T: Real>(args: &Args, sample: &mut Sample, narrow: fn(f64) -> T) -> sdk::Result {
    let gpu = sample.open_device()?;
    let contract @ Contract { spot, strike, rate, volatility, time } =
        args.terms.over(SDK_CONTRACT);
    let (sims, threads) =
        (args.sims.unwrap_or_else(|| sample.default_size(100_000, 1001)), args.block_size);
    let steps = ((time * TRADING_DAYS).round() as u32).max(1);
    let step = time / f64::from(steps);
    let (drift, spread) = ((rate - volatility * volatility / 2.0) * step, volatility * step.sqrt());
    let walk =
        Walk { drift: narrow(drift), spread: narrow(spread), strike: narrow(strike / spot), steps };
    let title = "Monte Carlo Single Asian Option (with PRNG)";
    println!(
        "{title}\n{}\n\nPricing option on GPU ({})\n",
        "=".repeat(title.len()),
        gpu.info().name
    );
    println!(
        "Precision:      {}\nNumber of sims: {sims}\nDays averaged:  {steps}\n",
        args.precision
    );

    let module = gpu.load(PTX)?;
    let mut simulator = Simulator::new(&gpu, &module, walk, sample.seed(), sims, threads)?;
    let time = gpu.time(|| simulator.start(sims))?;
    let moments = simulator.moments()?;

    // The option that is out of the money has the smaller error, and put-call parity gives the other.
    let mean =
        (1..=steps).map(|day| (rate * step * f64::from(day)).exp()).sum::<f64>() / f64::from(steps);
    let (forward, unit) = (mean - strike / spot, spot * contract.discount());
    let kind = usize::from(forward > 0.0);
    let (time_value, error) =
        (moments.payoffs[kind].min(mean), unit * moments.standard_errors()[kind]);
    contract.report([forward, -forward].map(|gain| unit * (gain.max(0.0) + time_value)), sample);
    println!("Standard errors: {error:.6} and {error:.6}\n");
    sample.metric("call_error", error, "price");
    sample.metric("put_error", error, "price");
    println!(
        "MonteCarloSingleAsianOptionP, Performance = {:.2} sims/s, Time = {:.2}(ms), NumDevsUsed = 1, Blocksize = {threads}",
        1e9 * sample.billions("performance", sims as f64, time, "Gsims/s"),
        sample.milliseconds("time", time),
    );

    verify::parity::<T>(&contract, steps, mean, moments)?;
    // With few paths a thread, the rounding of its sums stays under that of one path.
    let repeated = sims.min(REPEATED_STEPS / steps as usize).min(8 * simulator.grid_threads());
    simulator.start(repeated.min(simulator.paths_per_launch()))?;
    verify::paths::<T>(&contract, steps, sample.seed(), simulator.moments()?)
}

/// Queues the simulation of `paths`. The kernel has a grid-stride loop, so the grid need only fill the
/// GPU, and all that is stored is four sums for each block.
fn simulate<T: Real>(
    kernel: &Kernel<Simulate<T>>,
    threads: u32,
    walk: Walk<T>,
    generator: Philox,
    paths: usize,
    block_sums: &mut DeviceBuffer<[f64; 4]>,
) -> sdk::Result {
    let blocks = block_sums.len();
    launch!(kernel<<<blocks, threads>>>(walk, generator, paths, block_sums))
}
