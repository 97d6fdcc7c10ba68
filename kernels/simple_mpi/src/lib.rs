//! The kernel of `simpleMPI`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::GpuFloat;
use support::{Output, kernel};

/// Writes the square root of each value.
#[kernel]
pub fn square_roots(values: &[f32], roots: Output<f32>) {
    for (i, root) in roots.grid_stride() {
        *root = values[i].sqrt();
    }
}
