//! Prices an Asian option, which pays on the share's average price, by Monte Carlo simulation.

use cust::function::FunctionAttribute;
use finance::{Contract, Terms};
use mc_single_asian_option_kernels::{Walk, payoffs, simulate};
use sdk::{Error, Sample, check, kernel, launch};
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
    /// The SDK lists this flag, and ignores it too
    #[arg(long, hide = true)]
    noprompt: bool,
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
    let (generator, title) =
        (Philox::new(sample.seed()), "Monte Carlo Single Asian Option (with PRNG)");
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
    let (simulate, stream) = (kernel!(module, simulate::<T>)?, gpu.stream());
    let most = simulate.function().get_attribute(FunctionAttribute::MaxThreadsPerBlock)?;
    if threads.cast_signed() > most {
        return Err(Error::new(format!(
            "--block-size: this kernel's registers allow up to {most}"
        )));
    }
    let blocks =
        sims.div_ceil(threads as usize).min(4 * gpu.resident_blocks(&simulate, threads)? as usize);
    let block_sums = check::poisoned::<[f64; 4]>(blocks)?;
    // SAFETY: each block has a place.
    let start = |paths: usize| unsafe {
        launch!(simulate<<<blocks as u32, threads, 0, stream>>>(walk, generator, paths, block_sums.as_device_ptr()))
    };
    let means = |paths: usize| {
        let sums = block_sums.as_host_vec()?;
        sdk::Result::Ok(
            [0, 1, 2, 3].map(|i| sums.iter().map(|it| it[i]).sum::<f64>() / paths as f64),
        )
    };
    let time = gpu.time(|| start(sims))?;
    let ([call, put, call_square, put_square], unit) = (means(sims)?, spot * contract.discount());

    contract.report([unit * call, unit * put], sample);
    let errors = [(call, call_square), (put, put_square)]
        .map(|(mean, square)| unit * ((square - mean * mean).max(0.0) / sims as f64).sqrt());
    println!("Standard errors: {:.6} and {:.6}\n", errors[0], errors[1]);
    sample.metric("call_error", errors[0], "price");
    sample.metric("put_error", errors[1], "price");
    println!(
        "MonteCarloSingleAsianOptionP, Performance = {:.2} sims/s, Time = {:.2}(ms), NumDevsUsed = 1, Blocksize = {threads}",
        1e9 * sample.billions("performance", sims as f64, time, "Gsims/s"),
        sample.milliseconds("time", time),
    );

    // A call less a put pays the average less the strike, and the average's mean and variance are known.
    let growth = |day: u32| (rate * step * f64::from(day)).exp() / f64::from(steps);
    let (mut mean, mut variance) = (0.0, 0.0);
    for day in (1..=steps).rev() {
        variance +=
            growth(day) * (growth(day) + 2.0 * mean) * (spread * spread * f64::from(day)).exp_m1();
        mean += growth(day);
    }
    let rounding = (16.0 + f64::from(steps))
        * T::EPSILON.into()
        * (1.0 + (rate * contract.time).abs())
        * (mean + strike / spot);
    check::close(
        "the call less the put",
        &[call - put],
        &[mean - strike / spot],
        8.0 * (variance / sims as f64).sqrt() + rounding,
    )?;

    // That could hide a wrong path here and there. To repeat the first ones on the host cannot.
    let repeated = sims.min(REPEATED_STEPS / steps as usize);
    start(repeated)?;
    let on_host: Vec<[f64; 2]> =
        (0..repeated as u64).map(|path| payoffs(walk, generator, path).map(Into::into)).collect();
    let expected = [(0, 1), (1, 1), (0, 2), (1, 2)].map(|(kind, power)| {
        on_host.iter().map(|it| it[kind].powi(power)).sum::<f64>() / repeated as f64
    });
    let scale = (mean + strike / spot + expected[2].sqrt()) / (mean + strike / spot);
    let got = means(repeated)?;
    check::close("the first paths' means", &got[..2], &expected[..2], scale * rounding)?;
    check::close(
        "the first paths' squares",
        &got[2..],
        &expected[2..],
        4.0 * scale * scale * rounding * (mean + strike / spot),
    )
}
