//! The kernel of `simpleCallback`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Squares the first `len` values.
#[kernel]
pub fn square(values: Output<u32>, len: usize) {
    for (_, value) in values.grid_stride().take_while(|(i, _)| *i < len) {
        *value *= *value;
    }
}
