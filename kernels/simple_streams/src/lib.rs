//! The kernel of `simpleStreams`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Some arithmetic whose cost is set by `rounds`.
pub fn scramble(value: u32, rounds: u32) -> u32 {
    (0..rounds).fold(value, |value, _| (value ^ value >> 15).wrapping_mul(0x2c1b_3c6d))
}

/// Applies [`scramble`] to the first `len` values.
#[kernel]
pub fn scramble_all(values: Output<u32>, len: usize, rounds: u32) {
    for (_, value) in values.grid_stride().take_while(|(i, _)| *i < len) {
        *value = scramble(*value, rounds);
    }
}
