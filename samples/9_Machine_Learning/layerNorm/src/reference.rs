//! The norms in `f64`, and how far from them a kernel may be.

use crate::problem::Problem;
use layer_norm_kernels::{Element, Norm, THREADS};
use rayon::prelude::*;
use sdk::check;

/// Checks every value that the step called `name` computed, and reports the first wrong row.
pub fn check<T: Element>(name: &str, problem: &Problem<T>, norm: Norm, got: &[T]) -> sdk::Result {
    let columns = problem.weight.len();
    let in_row = |row: usize| {
        let range = row * columns..(row + 1) * columns;
        mistakes(problem, norm, &problem.input[range.clone()], &got[range])
    };
    let rows = (0..got.len() / columns).into_par_iter();
    let Some(row) = rows.find_first(|&row| in_row(row).next().is_some()) else { return Ok(()) };
    check::close_at(&format!("{name}: output[{row}]"), in_row(row), 0.0)
}

/// The column, the value and the right value of each that is out of bounds.
///
/// A sum has a rounding for each of a thread's steps along the row, and fewer than 64 others. Its terms
/// are measured from the row's first element, so the error is larger where that is far from the mean.
/// Then the result is rounded to `T`.
fn mistakes<T: Element>(
    Problem { weight, bias, .. }: &Problem<T>,
    norm: Norm,
    row: &[T],
    got: &[T],
) -> impl Iterator<Item = (usize, f64, f64)> {
    let (wide, len) = (|it: T| f64::from(it.widen()), row.len() as f64);
    let origin = if norm.is_centred { wide(row[0]) } else { 0.0 };
    let values = row.iter().map(move |&it| wide(it) - origin);
    let mean = if norm.is_centred { values.clone().sum::<f64>() / len } else { 0.0 };
    let variance = values.clone().map(|it| (it - mean).powi(2)).sum::<f64>() / len;
    let scale = (variance + f64::from(norm.epsilon)).sqrt().recip();

    let roundings = len / THREADS as f64 + 64.0;
    let (size, least) = ((variance + mean * mean).sqrt(), f64::from(f32::MIN_POSITIVE));
    // Below the least normal number, roundings get no finer.
    let of_sums = roundings * f32::ROUNDING * size.max(least) * scale;
    values.enumerate().filter_map(move |(column, value)| {
        let (normal, weight) = ((value - mean) * scale, wide(weight[column]));
        let (got, expected) = (wide(got[column]), normal * weight + wide(bias[column]));
        let in_f32 = weight.abs() * (of_sums + normal.abs() * (of_sums + 8.0 * f32::ROUNDING));
        let of_result = (T::ROUNDING + f32::ROUNDING) * (expected.abs() + in_f32);
        let is_right = (got - expected).abs() <= in_f32 + of_result + least;
        (!is_right).then_some((column, got, expected))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_mean_does_not_widen_the_bound() {
        let (input, axes) = (vec![1e6 - 1.0, 1e6 + 1.0], vec![2]);
        let problem = Problem { input, weight: vec![2.0, 3.0], bias: vec![0.0, 1.0], axes };
        let norm = Norm { epsilon: 1e-12, is_centred: true };
        assert!(check("x", &problem, norm, &[-2.0, 4.0]).is_ok());
        for wrong in [[-2.0001, 4.0], [-2.0, 3.0], [-2.0, f32::NAN]] {
            assert!(check("x", &problem, norm, &wrong).is_err(), "{wrong:?}");
        }
    }
}
