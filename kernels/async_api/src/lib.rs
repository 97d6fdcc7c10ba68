//! The kernel of `asyncAPI`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Adds `step` to the first `len` values, in a grid-stride loop: any grid covers them.
#[kernel]
pub fn increment(values: Output<u32>, len: usize, step: u32) {
    for (_, value) in values.grid_stride().take_while(|(i, _)| *i < len) {
        *value += step;
    }
}
