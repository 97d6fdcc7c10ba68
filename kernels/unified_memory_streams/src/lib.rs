//! The kernel of `UnifiedMemoryStreams`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Multiplies a column-major matrix by `x`, with a thread for each row, so the loads are coalesced.
#[kernel]
pub fn multiply(matrix: &[f32], x: &[f32], y: Output<f32>) {
    let rows = y.len();
    if let Some((row, y)) = y.own() {
        *y = (0..x.len()).map(|column| matrix[column * rows + row] * x[column]).sum();
    }
}
