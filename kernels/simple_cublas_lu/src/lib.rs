//! The kernel of `simpleCUBLAS_LU`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::GpuFloat;
use support::{DeviceCell, grid, kernel};

/// Overwrites each column-major `n` by `n` matrix with its L and U, a thread for each. As in LAPACK, step `k` swaps
/// row `k` with the one that `pivots` then names, counting from 1.
#[kernel]
pub fn factorise(n: usize, matrices: &[DeviceCell<f64>], pivots: &[DeviceCell<i32>]) {
    for matrix in grid::stride(pivots.len() / n) {
        let at = |row: usize, column: usize| &matrices[(matrix * n + column) * n + row];
        for k in 0..n {
            // Partial pivoting: dividing by the column's largest keeps the roundings from growing.
            let larger = |best: usize, row: usize| {
                if at(row, k).get().abs() > at(best, k).get().abs() { row } else { best }
            };
            let pivot = (k + 1..n).fold(k, larger);
            pivots[matrix * n + k].set(pivot as i32 + 1);
            for column in 0..n {
                let displaced = at(k, column).get();
                at(k, column).set(at(pivot, column).get());
                at(pivot, column).set(displaced);
            }
            for row in k + 1..n {
                let factor = at(row, k).get() / at(k, k).get();
                at(row, k).set(factor);
                for column in k + 1..n {
                    at(row, column).set(at(row, column).get() - factor * at(k, column).get());
                }
            }
        }
    }
}
