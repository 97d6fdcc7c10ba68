//! The kernel of `simpleMultiGPU`.
#![no_std]
#![forbid(unsafe_code)]

use support::{DeviceCell, grid, kernel, warp};

/// Adds the sum of `values` to `total[0]`, with one atomic addition for each warp.
#[kernel]
pub fn add_to_total(values: &[f32], total: &[DeviceCell<f32>]) {
    let partial_sum: f32 = grid::stride(values.len()).map(|i| values[i]).sum();
    let sum = warp::reduce(partial_sum, |a, b| a + b);
    if warp::lane() == 0 {
        total[0].fetch_add(sum);
    }
}
