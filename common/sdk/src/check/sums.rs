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

/// Adds up [`Terms`] with Neumaier's compensation, so that it is a reference for an `f64` kernel too.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunningSum {
    sum: f64,
    lost: f64,
    /// The sum in a unit so large that it cannot overflow on the way.
    coarse: f64,
    magnitude: f64,
}

impl RunningSum {
    const COARSE_UNIT: f64 = (1u128 << 64) as f64;

    /// Adds one term.
    pub fn add(&mut self, term: f64) {
        let (sum, next) = (self.sum, self.sum + term);
        self.lost += if sum.abs() < term.abs() { term - next + sum } else { sum - next + term };
        self.coarse += term / Self::COARSE_UNIT;
        self.magnitude += if term.is_finite() { term.abs() } else { 0.0 };
        self.sum = next;
    }

    /// Those so far.
    pub fn terms(&self) -> Terms {
        let sum = if self.sum.is_finite() {
            self.sum + self.lost
        } else {
            self.coarse * Self::COARSE_UNIT
        };
        Terms { sum, magnitude: self.magnitude }
    }
}

impl FromIterator<f64> for Terms {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = RunningSum::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum.terms()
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
    fn an_f64_overflow_on_the_way_is_an_error() {
        let verdict = |terms: &[f64]| {
            super::sums("x", [(0, f64::INFINITY, terms.iter().copied().collect())], 2.0)
        };
        assert!(
            verdict(&[1e308, 1e308, -1e308]).unwrap_err().to_string().contains("overflows f64")
        );
        assert!(verdict(&[1e308, 1e308]).is_ok());
    }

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
