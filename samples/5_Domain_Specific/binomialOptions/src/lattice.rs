//! Cox, Ross and Rubinstein's lattice, on the host.

use binomial_options_kernels::MAX_STEPS;
use finance::Contract;
use sdk::Error;

/// The logarithm of the factor by which the share moves in a step, and the probability that it goes up.
pub fn moves(contract: &Contract, steps: u32) -> (f64, f64) {
    let step = contract.time / f64::from(steps);
    let rise = contract.volatility * step.sqrt();
    (rise, ((contract.rate * step).exp() - (-rise).exp()) / (2.0 * rise.sinh()))
}

/// Refuses a lattice whose probability is not clear of 0 and 1. Shorter steps bring it nearer to a half.
pub fn require_sound(contract: &Contract, steps: u32) -> sdk::Result {
    let is_sound = |steps: &u32| (1e-3..=0.999).contains(&moves(contract, *steps).1);
    match (steps..=MAX_STEPS).find(is_sound) {
        Some(least) if least == steps => Ok(()),
        Some(least) => Err(Error::new(format!(
            "a step is too long for this --rate and --volatility: raise --steps to at least {least}"
        ))),
        None => Err(Error::new(format!(
            "--volatility is too low for this --rate and --time: even with {MAX_STEPS} steps, a step's \
             interest outweighs the share's move"
        ))),
    }
}

/// The call and the put without stepping back: each last node's payoff, times its probability.
pub fn prices(contract: &Contract, steps: u32) -> [f64; 2] {
    let ((rise, up), count) = (moves(contract, steps), f64::from(steps));
    let (mut log_chance, mut sums) = (count * (1.0 - up).ln(), [0.0; 2]);
    for ups in (0..=steps).map(f64::from) {
        let gain = contract.spot * (log_chance + (2.0 * ups - count) * rise).exp()
            - contract.strike * log_chance.exp();
        sums[usize::from(gain < 0.0)] += gain.abs();
        log_chance += ((count - ups) / (ups + 1.0) * up / (1.0 - up)).ln();
    }
    sums.map(|sum| sum * contract.discount())
}
