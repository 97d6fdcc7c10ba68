//! The kernels of `conjugateGradientMultiDeviceCG`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::thread;
use support::{DeviceCell, Output, block, grid, kernel};

/// Multiplies some rows of a sparse matrix, in CSR form, by the part of a vector that their `columns` count from.
#[kernel]
pub fn multiply(
    row_starts: &[u32],
    columns: &[u32],
    values: &[f32],
    vector: &[f32],
    product: Output<f32>,
) {
    for (row, product) in product.grid_stride() {
        let entries = row_starts[row] as usize..row_starts[row + 1] as usize;
        *product = entries.map(|at| values[at] * vector[columns[at] as usize]).sum();
    }
}

/// Has each block write its part of a dot product.
#[kernel]
pub fn dot(a: &[f32], b: &[f32], parts: &[DeviceCell<f32>]) {
    let part = block::reduce(grid::stride(a.len()).map(|i| a[i] * b[i]).sum::<f32>(), |a, b| a + b);
    if block::thread_rank() == 0 {
        parts[thread::block_idx_x() as usize].set(part);
    }
}
