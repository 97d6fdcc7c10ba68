//! The softmax in `f64`, and how far from it an `f32` kernel may be.

use rayon::prelude::*;
use sdk::check;
use softmax_kernels::THREADS;

/// Checks every probability that the step called `name` computed, and reports the first wrong row.
pub fn check(name: &str, logits: &[f32], got: &[f32], columns: usize) -> sdk::Result {
    let in_row = |row: usize| {
        let range = row * columns..(row + 1) * columns;
        mistakes(&logits[range.clone()], &got[range])
    };
    let rows = (0..logits.len() / columns).into_par_iter();
    let Some(row) = rows.find_first(|&row| in_row(row).next().is_some()) else { return Ok(()) };
    check::close_at(&format!("{name}: output[{row}]"), in_row(row), 0.0)
}

/// The column, the value and the right value of each that is out of bounds.
///
/// The bound is relative, so the smallest probabilities count as much as the largest. In units of
/// `f32::EPSILON`, an exponential's error is twice its argument, and the sum's terms have a weighted mean
/// argument of at most ln n. Each of a thread's steps along the row adds 3, and all the rest 64.
fn mistakes(logits: &[f32], got: &[f32]) -> impl Iterator<Item = (usize, f64, f64)> {
    let max = f64::from(logits.iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let below_max = logits.iter().map(move |&logit| f64::from(logit) - max);
    let sum: f64 = below_max.clone().map(f64::exp).sum();
    let (len, epsilon) = (logits.len() as f64, f64::from(f32::EPSILON));
    let of_sum = 2.0 * len.ln() + 3.0 * len / THREADS as f64 + 64.0;
    below_max.zip(got).enumerate().filter_map(move |(column, (argument, &got))| {
        let (got, expected) = (f64::from(got), argument.exp() / sum);
        let relative = epsilon * (of_sum + 2.0 * argument.abs());
        let is_right = match expected {
            // The row has a NaN, or +inf, or nothing but -inf.
            _ if expected.is_nan() => got.is_nan(),
            0.0 => got == 0.0,
            // The GPU's exponential gives 0 in place of a subnormal number.
            _ => (got - expected).abs() <= expected * relative + f64::from(f32::MIN_POSITIVE),
        };
        (!is_right).then_some((column, got, expected))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_probability_must_be_right_too() {
        let (logits, small) = ([0.0, -40.0, f32::NEG_INFINITY], (-40f32).exp());
        assert!(check("x", &logits, &[1.0, small, 0.0], 3).is_ok());
        for wrong in [[1.0, small * 1.001, 0.0], [1.0, small, 1e-30], [f32::NAN, small, 0.0]] {
            assert!(check("x", &logits, &wrong, 3).is_err(), "{wrong:?}");
        }
    }
}
