//! The kernel of `simpleStreams`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// Some arithmetic whose cost is set by `rounds`.
pub fn scramble(value: u32, rounds: u32) -> u32 {
    (0..rounds).fold(value, |value, _| (value ^ value >> 15).wrapping_mul(0x2c1b_3c6d))
}

/// Applies [`scramble`] to each of `len` values.
///
/// # Safety
/// The launch is one-dimensional, and there are that many values.
#[kernel]
pub unsafe fn scramble_all(values: *mut u32, len: usize, rounds: u32) {
    for at in grid::stride(len) {
        // SAFETY: the value is this thread's alone.
        unsafe { *values.add(at) = scramble(*values.add(at), rounds) };
    }
}
