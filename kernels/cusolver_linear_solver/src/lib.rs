//! The kernel of `cuSolverDn_LinearSolver`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Multiplies a matrix, whose columns start `lda` elements apart, by `x`. A thread takes a row, so the loads are coalesced.
#[kernel]
pub fn multiply(matrix: &[f64], lda: usize, x: &[f64], product: Output<f64>) {
    if let Some((row, product)) = product.own() {
        *product = (0..x.len()).map(|column| matrix[column * lda + row] * x[column]).sum();
    }
}
