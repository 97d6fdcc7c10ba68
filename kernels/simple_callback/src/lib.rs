//! The kernel of `simpleCallback`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// Squares each of `len` values.
///
/// # Safety
/// The launch is one-dimensional, and there are that many values.
#[kernel]
pub unsafe fn square(values: *mut u32, len: usize) {
    for at in grid::stride(len) {
        // SAFETY: the value is this thread's alone.
        unsafe { *values.add(at) *= *values.add(at) };
    }
}
