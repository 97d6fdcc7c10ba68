//! The kernel of `batchCUBLAS`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Multiplies each `m` by `k` matrix of `a` by the `k` by `n` one of `b`, with a thread for each element of `c`.
/// All are column-major, and follow each other.
#[kernel]
pub fn multiply_all(m: usize, n: usize, k: usize, a: &[f32], b: &[f32], c: Output<f32>) {
    for (at, c) in c.grid_stride() {
        // Columns are counted through the whole batch.
        let (row, column) = (at % m, at / m);
        let first = column / n * m * k + row;
        *c = (0..k).map(|i| a[first + i * m] * b[column * k + i]).sum();
    }
}
