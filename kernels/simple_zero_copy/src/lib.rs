//! The kernel of `simpleZeroCopy`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// Writes `a + b` to `sum`. Nothing here says whose memory they are in.
///
/// # Safety
/// The launch is one-dimensional, and the three arrays have one length.
#[kernel]
pub unsafe fn add(a: &[f32], b: &[f32], sum: *mut f32) {
    for at in grid::stride(a.len()) {
        // SAFETY: the element is this thread's alone.
        unsafe { sum.add(at).write(a[at] + b[at]) };
    }
}
