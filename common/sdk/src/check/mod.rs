//! Compares a kernel's results with the host's.

mod places;
mod product;
mod random_product;
mod sums;

pub use places::places;
pub use product::Product;
pub use random_product::{Layout, RandomProduct};
pub use sums::{RunningSum, Terms, sums};

use crate::{Error, Result};
use cust::memory::{
    DeviceBuffer, DeviceCopy, DeviceSlice,
    bytemuck::{Pod, bytes_of},
};
use std::fmt::{Debug, Display, Write};

const MISMATCHES_SHOWN: usize = 5;

/// A buffer for results, with every bit set: a NaN wherever a kernel fails to write a float.
pub fn poisoned<T: DeviceCopy + Pod>(len: usize) -> Result<DeviceBuffer<T>> {
    // SAFETY: it is filled before anything can read it.
    let mut buffer = unsafe { DeviceBuffer::uninitialized(len) }?;
    poison(&mut buffer)?;
    Ok(buffer)
}

/// Fills a buffer as [`poisoned`] does, before it is used again.
pub fn poison<T: DeviceCopy + Pod>(buffer: &mut DeviceSlice<T>) -> Result {
    buffer.set_8(0xff)?;
    // A fill is only queued, on the default stream, which a non-blocking stream would not wait for.
    // SAFETY: null is that stream.
    crate::raw(unsafe { cust::sys::cuStreamSynchronize(std::ptr::null_mut()) })
}

/// Fails unless the two lists are the same. NaN is the same as nothing.
pub fn equal<T: PartialEq + Debug>(what: &str, got: &[T], expected: &[T]) -> Result {
    same_length(what, got.len(), expected.len())?;
    let pairs = got.iter().zip(expected).enumerate();
    report(what, pairs.filter(|(_, (got, expected))| got != expected))
}

/// [`equal`], for values that were only moved: NaN is the same as itself, and -0 is not 0.
pub fn same_bits<T: Pod + Debug>(what: &str, got: &[T], expected: &[T]) -> Result {
    same_length(what, got.len(), expected.len())?;
    let pairs = got.iter().zip(expected).enumerate();
    report(what, pairs.filter(|(_, (got, expected))| bytes_of(*got) != bytes_of(*expected)))
}

/// Fails unless each value is within `tolerance` of the expected one. NaN is close to nothing, and
/// an infinity only to itself. An infinite `tolerance` is an error.
pub fn close<T: Copy + Into<f64>>(
    what: &str,
    got: &[T],
    expected: &[f64],
    tolerance: f64,
) -> Result {
    same_length(what, got.len(), expected.len())?;
    let values = got.iter().zip(expected).enumerate();
    close_at(what, values.map(|(i, (&got, &expected))| (i, got.into(), expected)), tolerance)
}

/// [`close`] for chosen places, each given as its position, its value and the expected value.
pub fn close_at<P: Display>(
    what: &str,
    values: impl IntoIterator<Item = (P, f64, f64)>,
    tolerance: f64,
) -> Result {
    let mut values = values.into_iter().peekable();
    if tolerance == f64::INFINITY && values.peek().is_some() {
        return Err(Error::new(format!("{what} cannot be checked: its tolerance is infinite")));
    }
    let is_close = |got: f64, expected: f64| got == expected || (got - expected).abs() <= tolerance;
    let wrong = values.filter(|&(_, got, expected)| !is_close(got, expected));
    report(what, wrong.map(|(position, got, expected)| (position, (got, expected))))
}

fn same_length(what: &str, got: usize, expected: usize) -> Result {
    if got != expected {
        return Err(Error::new(format!("{what} has {got} values, expected {expected}")));
    }
    Ok(())
}

fn report<P: Display, T: Debug>(what: &str, wrong: impl Iterator<Item = (P, (T, T))>) -> Result {
    let mut mismatches = Mismatches { what, count: 0, lines: String::new() };
    wrong.for_each(|(position, (got, expected))| mismatches.add(&position, &got, &expected));
    mismatches.verdict()
}

/// Not generic, so that it is compiled once and not for every check.
struct Mismatches<'a> {
    what: &'a str,
    count: usize,
    lines: String,
}

impl Mismatches<'_> {
    fn add(&mut self, position: &dyn Display, got: &dyn Debug, expected: &dyn Debug) {
        if self.count < MISMATCHES_SHOWN {
            let _ = write!(
                self.lines,
                "\n  {}[{position}] is {got:?}, expected {expected:?}",
                self.what
            );
        }
        self.count += 1;
    }

    fn verdict(self) -> Result {
        match self {
            Self { count: 0, .. } => Ok(()),
            Self { what, count, lines } => {
                Err(Error::new(format!("{what} has {count} wrong value(s):{lines}")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nan_fails_on_either_side() {
        assert!(close("x", &[f32::NAN], &[1.0], f64::MAX).is_err());
        assert!(close("x", &[1.0f32], &[f64::NAN], 1.0).is_err());
        assert!(equal("x", &[f32::NAN], &[f32::NAN]).is_err());
    }

    #[test]
    fn an_infinity_is_close_only_to_itself() {
        let is_close = |got: f64, expected| close("x", &[got], &[expected], f64::MAX).is_ok();
        assert!(is_close(f64::INFINITY, f64::INFINITY));
        assert!(!is_close(f64::INFINITY, 1.0) && !is_close(1.0, f64::INFINITY));
        assert!(!is_close(f64::NEG_INFINITY, f64::INFINITY));
    }

    #[test]
    fn a_check_that_could_not_fail_is_an_error() {
        let message = close("x", &[1.0f32], &[1.0], f64::INFINITY).unwrap_err().to_string();
        assert_eq!(message, "x cannot be checked: its tolerance is infinite");
        assert!(close("x", &[2.0f32], &[1.0], f64::NAN).is_err());
    }

    #[test]
    fn no_values_are_no_wrong_values() {
        assert!(close_at::<usize>("x", [], 1.0).is_ok());
        assert!(close::<f32>("x", &[], &[], 1.0).is_ok());
    }

    #[test]
    fn the_tolerance_is_the_limit() {
        assert!(close("x", &[1.25f32], &[1.0], 0.25).is_ok());
        assert!(close("x", &[1.25f32], &[1.0], 0.24).is_err());
        assert!(close("x", &[1.0f32], &[1.0, 2.0], 9.0).is_err());
    }

    #[test]
    fn a_failure_counts_all_and_shows_the_first_few() {
        let message = equal("sum", &[7; 100], &[0; 100]).unwrap_err().to_string();
        assert!(message.starts_with("sum has 100 wrong value(s):\n  sum[0] is 7, expected 0\n"));
        assert_eq!(message.lines().count(), 1 + MISMATCHES_SHOWN);
    }
}
