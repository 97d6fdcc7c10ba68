//! Checks a simulation. Values are in units of the spot, at the time of expiry.

use crate::simulator::{Moments, pairwise_sum};
use finance::Contract;
use sdk::check;
use support::{Real, random::Philox};

/// The relative error of a path's prices, which is the absolute error of their logarithms. In `f32` it is
/// under 0.001 for any contract.
fn rounding(contract: &Contract, steps: u32, epsilon: f64) -> f64 {
    let variance = contract.volatility.powi(2) * contract.time;
    let drift = (contract.rate * contract.time).abs() + variance;
    epsilon * (16.0 + 2.0 * drift + (variance * f64::from(steps)).sqrt())
}

/// The standard deviation of a path's average price.
fn deviation_of_average(contract: &Contract, steps: u32) -> f64 {
    let (mut later, mut variance) = (0.0, 0.0);
    for day in (1..=steps).rev() {
        let time = contract.time * f64::from(day) / f64::from(steps);
        let share = (contract.rate * time).exp() / f64::from(steps);
        variance += share * (share + 2.0 * later) * (contract.volatility.powi(2) * time).exp_m1();
        later += share;
    }
    variance.sqrt()
}

/// The most that parity may be off, from the contract alone: eight standard errors, and rounding.
fn max_tolerance(contract: &Contract, steps: u32, mean: f64, paths: f64, epsilon: f64) -> f64 {
    let (strike, growth) = (contract.strike / contract.spot, (contract.rate * contract.time).abs());
    let of_average = deviation_of_average(contract, steps);
    // The call's importance sampling draws a day. That is the greater noise where the volatility is
    // small beside the rate, and the call is in the money.
    let moneyness = (((mean - strike).max(0.0) + of_average) / mean).min(1.0);
    let of_day = moneyness * mean * growth / 12f64.sqrt();
    let rounding = (16.0 + f64::from(steps)) * epsilon * (1.0 + growth) * (mean + strike);
    8.0 * of_average.max(of_day) / paths.sqrt() + rounding
}

/// A call less a put pays the average less the strike, and the average's `mean` is known. The two are
/// sampled under different measures, so a mistake in either shows.
pub fn parity<T: Real>(contract: &Contract, steps: u32, mean: f64, got: Moments) -> sdk::Result {
    let (strike, paths) = (contract.strike / contract.spot, got.paths as f64);
    let growth = (contract.rate * contract.time).abs();
    // Both payoffs are bounded, and so is a true standard error, whatever the kernel has reported.
    let most_error = (mean * (1.0 + growth) + strike) / paths.sqrt();
    let sampling = 6.0 * got.standard_errors().iter().sum::<f64>().min(most_error);
    // A standard error knows nothing of paths that were too rare to be drawn.
    let spread = (contract.volatility * contract.time.sqrt()).min(1.0);
    let unseen = 20.0 * (spread * (mean + strike) + growth * mean) / paths;
    // The normal numbers are made from 32 bits, in either precision.
    let rounding = rounding(contract, steps, f32::EPSILON.into()) * (mean + strike);
    let [call, put] = got.payoffs;
    let cap = max_tolerance(contract, steps, mean, paths, T::EPSILON.into());
    let tolerance = (sampling + unseen + rounding).min(cap);
    check::close("the call less the put", &[call - put], &[mean - strike], tolerance)
}

/// The normal number of a path's `day`, counted from 0, by Box and Muller's method. It starts from the
/// kernel's uniform numbers and its value of τ, which have fewer digits than an `f64`.
fn normal<T: Real>(generator: Philox, [low, high]: [u32; 2], day: u32) -> f64 {
    let words = generator.draw([low, high, day / 4, 0]);
    let uniform = |i: u32| -> f64 { T::from_fraction(u64::from(words[i as usize]) << 32).into() };
    let radius = (-2.0 * uniform(day & 2).ln()).sqrt();
    let angle = uniform((day & 2) + 1) * f64::from(std::f32::consts::TAU);
    radius * if day.is_multiple_of(2) { angle.cos() } else { angle.sin() }
}

/// The call's and the put's payoff on a path, in `f64` and from the contract itself.
fn payoffs<T: Real>(contract: &Contract, steps: u32, generator: Philox, path: u64) -> [f64; 2] {
    let (days, strike) = (f64::from(steps), contract.strike / contract.spot);
    let (step, path) = (contract.time / days, [path as u32, (path >> 32) as u32]);
    let variance = contract.volatility.powi(2) * step;
    let word = generator.draw([path[0], path[1], 0, 1])[0];
    let chosen_day = 1.0 + (f64::from(word) / 2f64.powi(32) * days).floor();

    // Thousands of like terms would all round the same way, so the drift is multiplied, not added up.
    let (drift, mut brownian) = (contract.rate * step - variance / 2.0, 0.0);
    let logarithms = Vec::from_iter((1..=steps).map(|day| {
        brownian += normal::<T>(generator, path, day - 1);
        (f64::from(day), drift * f64::from(day) + variance.sqrt() * brownian)
    }));
    let average_with = |more_drift: f64| {
        pairwise_sum(&logarithms, &|(day, it)| (it + more_drift * day.min(chosen_day)).exp()) / days
    };
    // The call is sampled on a path whose drift is greater by the variance until the chosen day.
    let (average, tilted_average) = (average_with(0.0), average_with(variance));
    let weight = (contract.rate * step * chosen_day).exp();
    [weight * (1.0 - strike / tilted_average).max(0.0), (strike - average).max(0.0)]
}

/// Parity could hide a wrong path here and there, and says little of a few. To repeat them on the host
/// has neither fault.
pub fn paths<T: Real>(contract: &Contract, steps: u32, seed: u64, got: Moments) -> sdk::Result {
    let (generator, paths) = (Philox::new(seed), got.paths as f64);
    let on_host: Vec<[f64; 2]> =
        (0..got.paths as u64).map(|path| payoffs::<T>(contract, steps, generator, path)).collect();
    let rounding = rounding(contract, steps, T::EPSILON.into());
    let bounds = [(contract.rate * contract.time).exp().max(1.0), contract.strike / contract.spot];
    for (kind, name) in ["call", "put"].into_iter().enumerate() {
        let mean = |power: i32| pairwise_sum(&on_host, &|it| it[kind].powi(power)) / paths;
        let (what, bound) = (format!("the first paths' mean {name}"), bounds[kind]);
        let scaled = [got.payoffs[kind] / bound, got.squares[kind] / (2.0 * bound * bound)];
        check::close(
            &what,
            &scaled,
            &[mean(1) / bound, mean(2) / (2.0 * bound * bound)],
            rounding,
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parity_fails_a_wrong_call_at_any_volatility_and_any_claimed_error() {
        let contract = Contract { rate: 0.0, volatility: 3.0, time: 50.0, ..Contract::EXAMPLE };
        let holds = |call: f64, square: f64| {
            let got = Moments { paths: 100_000, payoffs: [call, 0.98], squares: [square, 0.97] };
            parity::<f32>(&contract, 13_050, 1.0, got).is_ok()
        };
        assert!(holds(0.981, 0.97));
        assert!(!holds(0.97, 0.97) && !holds(0.9, 1e30) && !holds(f64::NAN, 0.97));
    }

    #[test]
    fn parity_allows_a_few_paths_no_more_than_eight_standard_errors() {
        // One day's price has a standard deviation of 0.01, so the mean of four has 0.005.
        let contract = Contract { spot: 1.0, strike: 1.0, rate: 0.0, volatility: 0.1, time: 0.01 };
        let holds = |call: f64| {
            let got = Moments { paths: 4, payoffs: [call, 0.0], squares: [call * call, 0.0] };
            parity::<f32>(&contract, 1, 1.0, got).is_ok()
        };
        assert!(holds(0.039) && !holds(0.041));
    }
}
