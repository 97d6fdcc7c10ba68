//! The options to price, and the two checks of their prices.

use finance::Contract;
use sdk::{Result, Sample, check};
use std::f64::consts::TAU;
use support::{Real, random::Philox};

/// They are near the money, where the mean of a thousand payoffs is close to normally distributed.
pub fn random_contracts(n: usize, sample: &mut Sample) -> Vec<Contract> {
    let [spots, volatilities, times] =
        [90.0..110.0, 0.15..0.3, 0.5..2.0].map(|range| sample.random(n, range));
    (0..n)
        .map(|i| Contract {
            spot: spots[i],
            volatility: volatilities[i],
            time: times[i],
            ..Contract::EXAMPLE
        })
        .collect()
}

/// The standard deviation of a call's discounted payoff.
fn deviation(contract: &Contract) -> f64 {
    let Contract { spot, strike, volatility, time, .. } = *contract;
    let (call, variance) = (contract.black_scholes()[0], volatility * volatility * time);
    // The payoff's square is (S - K) times the payoff, and to weight paths by S is to add the variance to their drift.
    let weighted = Contract { spot: spot * variance.exp(), ..*contract }.black_scholes()[0];
    (spot * weighted - strike * contract.discount() * call - call * call).sqrt()
}

/// Holds every price to Black and Scholes's, within seven standard errors. Returns their relative L1 distance.
pub fn check_prices(contracts: &[Contract], means: &[f32], paths: u32) -> Result<f64> {
    let (mut error, mut total) = (0.0, 0.0);
    for (number, (contract, &mean)) in contracts.iter().zip(means).enumerate() {
        let (price, exact) = (contract.discount() * f64::from(mean), contract.black_scholes()[0]);
        check::close_at(
            "price",
            [(number, price, exact)],
            7.0 * deviation(contract) / f64::from(paths).sqrt(),
        )?;
        (error, total) = (error + (price - exact).abs(), total + exact);
    }
    Ok(error / total)
}

/// That could hide a few wrong paths, so the host takes the same ones, in `f64`, for the options with these `numbers`.
pub fn check_paths(
    contracts: &[Contract],
    means: &[f32],
    numbers: impl Iterator<Item = usize>,
    paths: u32,
    generator: Philox,
) -> Result {
    let mean_payoff = |number: usize| {
        let Contract { spot, strike, rate, volatility, time } = contracts[number];
        let payoff = |path: u32| {
            let words = generator.draw([path / 4, 0, number as u32, (number >> 32) as u32]);
            let [length, turn] = [0, 1].map(|i| {
                f64::from(f32::from_fraction(u64::from(words[(path & 2) as usize + i]) << 32))
            });
            let normal = (-2.0 * length.ln()).sqrt()
                * (TAU * (turn - 0.5 - f64::from(path % 2) / 4.0)).cos();
            (spot
                * ((rate - volatility * volatility / 2.0) * time
                    + volatility * time.sqrt() * normal)
                    .exp()
                - strike)
                .max(0.0)
        };
        (0..paths).map(payoff).sum::<f64>() / f64::from(paths)
    };
    // The GPU's approximate exponential is off by a few parts in a million, of prices near 100.
    check::close_at("mean payoff", numbers.map(|it| (it, means[it].into(), mean_payoff(it))), 1e-3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_is_that_of_the_payoffs() {
        let contract @ Contract { spot, strike, rate, volatility, .. } = Contract::EXAMPLE;
        let moment = |power: i32| {
            let term = |z: f64| {
                let payoff = (spot * (rate - volatility * volatility / 2.0 + volatility * z).exp()
                    - strike)
                    .max(0.0);
                (contract.discount() * payoff).powi(power) * (-z * z / 2.0).exp() / TAU.sqrt()
            };
            (-10_000..10_000).map(|step| term(f64::from(step) / 1e3)).sum::<f64>() / 1e3
        };
        assert!((deviation(&contract) / (moment(2) - moment(1).powi(2)).sqrt() - 1.0).abs() < 1e-5);
    }
}
