//! The kernel of `asyncAPI`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// Adds `step` to each of `len` values.
///
/// # Safety
/// The launch is one-dimensional, and there are that many values.
#[kernel]
pub unsafe fn increment(values: *mut u32, len: usize, step: u32) {
    for at in grid::stride(len) {
        // SAFETY: the value is this thread's alone.
        unsafe { *values.add(at) += step };
    }
}
