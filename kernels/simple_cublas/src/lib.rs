//! The kernel of `simpleCUBLAS`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Makes `bias` every column of a column-major matrix.
#[kernel]
pub fn broadcast(bias: &[f32], matrix: Output<f32>) {
    for (i, element) in matrix.grid_stride() {
        *element = bias[i % bias.len()];
    }
}
