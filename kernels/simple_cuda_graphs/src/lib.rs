//! The kernels of `simpleCudaGraphs`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// One step of heat spreading round a ring.
pub fn spread(ring: &[f32], at: usize) -> f32 {
    let (before, after) =
        (at.checked_sub(1).unwrap_or(ring.len() - 1), if at + 1 < ring.len() { at + 1 } else { 0 });
    0.25 * (ring[before] + ring[after]) + 0.5 * ring[at]
}

/// Applies [`spread`] everywhere.
///
/// # Safety
/// The launch is one-dimensional, and `next` is as long as `ring`.
#[kernel]
pub unsafe fn step(ring: &[f32], next: *mut f32) {
    for at in grid::stride(ring.len()) {
        // SAFETY: the element is this thread's alone.
        unsafe { next.add(at).write(spread(ring, at)) };
    }
}

/// Writes `a - b`.
///
/// # Safety
/// The launch is one-dimensional, and the three arrays have one length.
#[kernel]
pub unsafe fn subtract(a: &[f32], b: &[f32], difference: *mut f32) {
    for at in grid::stride(a.len()) {
        // SAFETY: the element is this thread's alone.
        unsafe { difference.add(at).write(a[at] - b[at]) };
    }
}
