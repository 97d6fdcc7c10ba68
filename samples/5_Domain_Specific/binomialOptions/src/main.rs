//! Prices European options on Cox, Ross and Rubinstein's lattice.

use binomial_options_kernels::{MOST_STEPS, Put, roll_back};
use cust::prelude::DeviceBuffer;
use finance::{Contract, Terms};
use sdk::{Error, Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(binomial_options_kernels);
const THREADS: u32 = 128;

/// Prices your European option on a binomial lattice, among random ones at the same rate and volatility.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    terms: Terms,
    /// The number of options: a call and a put for each contract [default: 1024]
    #[arg(long, value_parser = sdk::count(2..=1usize << 24))]
    n: Option<usize>,
    /// The steps of the lattice
    #[arg(long, default_value_t = MOST_STEPS, value_parser = sdk::count(1..=MOST_STEPS))]
    steps: u32,
}

/// The logarithm of the factor by which the share moves in a step, and the chance that it goes up.
fn lattice(contract: &Contract, steps: u32) -> (f64, f64) {
    let step = contract.time / f64::from(steps);
    let rise = contract.volatility * step.sqrt();
    (rise, ((contract.rate * step).exp() - (-rise).exp()) / (2.0 * rise.sinh()))
}

fn main() -> ExitCode {
    sdk::run(binomial_options)
}

fn binomial_options(args: Args, sample: &mut Sample) -> sdk::Result {
    let (contract, steps) = (args.terms.over(Contract::EXAMPLE), args.steps);
    if !(1e-3..=0.999).contains(&lattice(&contract, steps).1) {
        return Err(Error::new(
            "--volatility is too low for this --rate: in a step, interest outgrows the share",
        ));
    }
    let gpu = sample.open_device()?;
    let n = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1024, 256, 6));
    gpu.require_memory("--n", 20 * n as u128, 64 * n as u128)?;
    println!("{gpu}\n");
    let terms = [5.0..30.0, 1.0..100.0, 0.1..1.0].map(|range| sample.random::<f64>(n / 2, range));
    let random = |i: usize| Contract {
        spot: terms[0][i],
        strike: terms[1][i],
        time: terms[2][i] * contract.time,
        ..contract
    };
    let contract_of = |option: usize| if option < 2 { contract } else { random(option / 2 - 1) };

    // A call's payoff can overflow at the top of the lattice. But counted in shares, it is a put on
    // the strike, which goes up when the share goes down.
    let as_put = |option: usize| {
        let it @ Contract { spot, strike, rate, time, .. } = contract_of(option);
        let (rise, up) = lattice(&it, steps);
        let down_in_shares = (1.0 - up) * (-rise - rate * time / f64::from(steps)).exp();
        let (spot, strike, chance) =
            if option % 2 == 1 { (spot, strike, up) } else { (strike, spot, down_in_shares) };
        Put { spot: spot as f32, strike: strike as f32, rise: rise as f32, chance: chance as f32 }
    };
    let (puts, mut payoffs) = (
        DeviceBuffer::from_slice(&Vec::from_iter((0..n).map(as_put)))?,
        check::poisoned::<f32>(n)?,
    );

    let module = gpu.load(PTX)?;
    let (roll_back, stream, blocks) =
        (kernel!(module, roll_back)?, gpu.stream(), (32 * n as u32).div_ceil(THREADS));
    // SAFETY: each put has a warp and a place, and the flag limits the steps.
    let time = gpu.time(|| unsafe {
        launch!(roll_back<<<blocks, THREADS, 0, stream>>>(&puts, steps, &mut payoffs))
    })?;
    let payoffs = payoffs.as_host_vec()?;
    let price = |option: usize| {
        f64::from(payoffs[option])
            * if option % 2 == 1 { contract_of(option).discount() } else { 1.0 }
    };

    contract.report([price(0), price(1)], sample);
    let [call, put] = contract.black_scholes();
    println!("With endless steps, by Black and Scholes: {call:.6} and {put:.6}\n");
    println!("Options count            : {n}\nTime steps               : {steps}");
    println!("binomialOptionsGPU() time: {:.6} msec", sample.milliseconds("time", time));
    println!(
        "Options per second       : {:.0}",
        1e9 * sample.billions("performance", n as f64, time, "Goptions/s")
    );

    let errors = check::places([n], 64 * steps as usize).map(|option| {
        let it = contract_of(option);
        (option, price(option) / it.scale(), on_host(&it, steps)[option % 2] / it.scale())
    });
    // Each step rounds a node once.
    check::close_at(
        "the scaled prices",
        errors,
        f64::from(steps / 4 + 16) * f64::from(f32::EPSILON),
    )?;
    println!("Test passed");
    Ok(())
}

/// The call and the put by another road: each last node's payoff, times the chance of ending there.
fn on_host(contract: &Contract, steps: u32) -> [f64; 2] {
    let ((rise, up), count) = (lattice(contract, steps), f64::from(steps));
    let (mut log_chance, mut sums) = (count * (1.0 - up).ln(), [0.0; 2]);
    for ups in (0..=steps).map(f64::from) {
        let gain = contract.spot * (log_chance + (2.0 * ups - count) * rise).exp()
            - contract.strike * log_chance.exp();
        sums[usize::from(gain < 0.0)] += gain.abs();
        log_chance += ((count - ups) / (ups + 1.0) * up / (1.0 - up)).ln();
    }
    sums.map(|sum| sum * contract.discount())
}
