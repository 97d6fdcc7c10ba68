//! The kernel of `simpleOccupancy`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Writes the square of each value, with a thread for each.
#[kernel]
pub fn square(values: &[u32], squares: Output<u32>) {
    if let Some((i, square)) = squares.own() {
        *square = values[i] * values[i];
    }
}
