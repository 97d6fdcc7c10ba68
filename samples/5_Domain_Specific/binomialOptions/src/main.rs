//! Prices European options on Cox, Ross and Rubinstein's lattice.

mod lattice;

use binomial_options_kernels::{MAX_STEPS, Put, roll_back};
use cust::prelude::DeviceBuffer;
use finance::{Contract, Terms};
use sdk::{Flops, Sample, check, kernel, launch, module};
use std::process::ExitCode;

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
    #[arg(long, default_value_t = MAX_STEPS, value_parser = sdk::count(1..=MAX_STEPS))]
    steps: u32,
}

fn main() -> ExitCode {
    sdk::run(binomial_options)
}

fn binomial_options(args: Args, sample: &mut Sample) -> sdk::Result {
    let (contract, steps) = (args.terms.over(Contract::EXAMPLE), args.steps);
    lattice::require_sound(&contract, steps)?;
    let gpu = sample.open_device()?;
    let default = || sample.default_size_on(&gpu, 1024, 256, 6);
    let n = gpu.fit("--n", args.n, default, |n| (20 * n, 32 * n))?;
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
        let (rise, up) = lattice::moves(&it, steps);
        let down_in_shares = (1.0 - up) * (-rise - rate * time / f64::from(steps)).exp();
        let (spot, strike, chance) =
            if option % 2 == 1 { (spot, strike, up) } else { (strike, spot, down_in_shares) };
        Put { spot: spot as f32, strike: strike as f32, rise: rise as f32, chance: chance as f32 }
    };
    let (puts, payoffs) = (
        DeviceBuffer::from_slice(&Vec::from_iter((0..n).map(as_put)))?,
        check::poisoned::<f32>(n)?,
    );

    let module = module!(gpu, binomial_options_kernels)?;
    let (roll_back, stream) = (kernel!(module, roll_back)?, gpu.stream());
    let cost = Flops::F32(3.0 * f64::from(MAX_STEPS * steps));
    let time = gpu.time(|| {
        gpu.launches(n, cost).try_for_each(|part| {
            let blocks = (32 * part.len() as u32).div_ceil(THREADS);
            let (puts, mut payoffs) = (puts.index(part.clone()), payoffs.index(part));
            // SAFETY: the slices are of two live buffers, which only this stream uses.
            unsafe {
                launch!(roll_back<<<blocks, THREADS, 0, stream>>>(&puts, steps, &mut payoffs))
            }
        })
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

    verify(n, steps, contract_of, price)?;
    println!("Test passed");
    Ok(())
}

/// Checks `n` options, of which the even ones are calls and the odd ones puts.
fn verify(
    n: usize,
    steps: u32,
    contract_of: impl Fn(usize) -> Contract,
    price: impl Fn(usize) -> f64,
) -> sdk::Result {
    let tolerance = f64::from(f32::EPSILON);
    let errors = check::places([n], 64 * steps as usize).map(|option| {
        let (it, kind) = (contract_of(option), option % 2);
        let exact = lattice::prices(&it, steps)[kind];
        let scale = error_scale(&it, steps, exact, it.upper_bounds()[kind]);
        (option, price(option) / scale, exact / scale)
    });
    check::close_at("the scaled prices", errors, tolerance)?;

    // Of many options that takes only some. Put-call parity is cheap enough for them all.
    let parities = (0..n / 2).map(|pair| {
        let (call, put) = (price(2 * pair), price(2 * pair + 1));
        let it = contract_of(2 * pair);
        let [spot, strike] = it.upper_bounds();
        let scale = error_scale(&it, steps, call.abs() + put.abs(), spot + strike);
        (pair, (call - put) / scale, (spot - strike) / scale)
    });
    check::close_at("the scaled call less the put", parities, tolerance)
}

/// How many epsilons a `price` may be off by, if the option is worth at most `bound`.
///
/// Each step rounds a node once, and a step's nodes average the price. The other errors are those of the
/// lattice's terms, in proportion to the bound. Deep in the money that is too generous, so it has a cap.
fn error_scale(contract: &Contract, steps: u32, price: f64, bound: f64) -> f64 {
    let count = f64::from(steps);
    let cap = f64::from(steps / 4 + 16) * contract.scale();
    (count / 2.0 * price.min(bound) + (16.0 + count.sqrt()) * bound).min(cap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_deep_in_the_money_is_held_to_its_cap() {
        let contract = Contract { spot: 100.0, strike: 0.01, ..Contract::EXAMPLE };
        let exact = lattice::prices(&contract, 2048);
        let passes = |epsilons: f64| {
            let error = epsilons * f64::from(f32::EPSILON) * contract.scale();
            verify(2, 2048, |_| contract, |kind| exact[kind] + [error, 0.0][kind]).is_ok()
        };
        assert!(passes(527.0) && !passes(529.0));
    }
}
