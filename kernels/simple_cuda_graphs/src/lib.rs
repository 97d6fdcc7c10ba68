//! The kernels of `simpleCudaGraphs`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// One step of heat spreading round a ring.
pub fn spread(ring: &[f32], at: usize) -> f32 {
    let (before, after) =
        (at.checked_sub(1).unwrap_or(ring.len() - 1), if at + 1 < ring.len() { at + 1 } else { 0 });
    0.25 * (ring[before] + ring[after]) + 0.5 * ring[at]
}

/// Applies [`spread`] everywhere.
#[kernel]
pub fn step(ring: &[f32], next: Output<f32>) {
    for (i, next) in next.grid_stride() {
        *next = spread(ring, i);
    }
}

/// Writes `a - b`.
#[kernel]
pub fn subtract(a: &[f32], b: &[f32], difference: Output<f32>) {
    for (i, difference) in difference.grid_stride() {
        *difference = a[i] - b[i];
    }
}
