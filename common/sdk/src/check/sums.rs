//! Checks floating-point sums of a user's own numbers, which may be of any size, infinite or NaN.

use super::report;
use crate::{Error, Result};
use std::fmt::Display;

/// The terms of a sum, added up on the host.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// Their sum.
    pub sum: f64,
    /// That of the finite ones' absolute values, to which the rounding errors are in proportion.
    pub magnitude: f64,
}

impl FromIterator<f64> for Terms {
    /// With Neumaier's compensation, so that it is a reference for an `f64` kernel too.
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let (mut sum, mut lost, mut magnitude) = (0f64, 0.0, 0.0);
        for term in terms {
            let next = sum + term;
            lost += if sum.abs() < term.abs() { term - next + sum } else { sum - next + term };
            (sum, magnitude) = (next, magnitude + if term.is_finite() { term.abs() } else { 0.0 });
        }
        Self { sum: if sum.is_finite() { sum + lost } else { sum }, magnitude }
    }
}

/// Fails unless each value could be the sum of its terms, none of which went through more than this many
/// `roundings`. A `T` of 8 bytes counts as `f64`, and any other as `f32`. NaN and infinity must be where
/// the terms put them. An overflow on the way to a sum is an error of its own.
pub fn sums<T: Into<f64>, P: Display>(
    what: &str,
    values: impl IntoIterator<Item = (P, T, Terms)>,
    roundings: f64,
) -> Result {
    let [epsilon, least, most] = match size_of::<T>() {
        8 => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
        _ => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
    };
    let mut overflowed = None;
    let wrong = values.into_iter().filter_map(|(position, got, Terms { sum, magnitude })| {
        let (got, tolerance): (f64, _) = (got.into(), roundings * (epsilon * magnitude + least));
        let rounded = if sum.abs() > most { sum * f64::INFINITY } else { sum };
        let is_close = (got - sum).abs() <= tolerance && tolerance.is_finite();
        if got == rounded || got.is_nan() && sum.is_nan() || is_close {
            return None;
        }
        if magnitude + tolerance > most {
            overflowed.get_or_insert_with(|| position.to_string());
        }
        Some((position, (got, sum)))
    });
    report(what, wrong).map_err(|error| match overflowed {
        Some(at) => Error::new(format!(
            "{what}[{at}] overflows f{}: scale the input down, or use a wider type",
            8 * size_of::<T>()
        )),
        None => error,
    })
}

#[cfg(test)]
mod tests {
    const INF: f32 = f32::INFINITY;

    #[test]
    fn only_what_some_order_of_the_terms_gives_passes() {
        for (terms, right, wrong) in [
            (&[1e30, 1.0, -1e30][..], 0.0, 1e25),
            (&[1e-20, 2e-20], 3e-20, 0.0),
            (&[1.0, 2.0], 3.0, f32::NAN),
            (&[1.0, f32::NAN], f32::NAN, 1.0),
            (&[1.0, INF], INF, f32::NAN),
            (&[1.0, -INF], -INF, INF),
            (&[INF, -INF], f32::NAN, INF),
            (&[3e38, 3e38, -3e38], 3e38, INF),
            (&[3e38, 3e38], INF, f32::NAN),
        ] {
            let terms = terms.iter().map(|&it: &f32| it.into()).collect();
            let passes = |got: f32| super::sums("x", [(0, got, terms)], 2.0).is_ok();
            assert!(passes(right) && !passes(wrong), "{terms:?}");
        }
    }
}
