//! The kernel of `streamOrderedAllocation`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Writes `a + b` to `sum`.
#[kernel]
pub fn add(a: &[f32], b: &[f32], sum: Output<f32>) {
    for (i, sum) in sum.grid_stride() {
        *sum = a[i] + b[i];
    }
}
