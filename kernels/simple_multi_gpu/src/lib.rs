//! The kernel of `simpleMultiGPU`.
#![no_std]

use cuda_std::kernel;
use support::{atomic, grid, warp};

/// Adds the sum of `values` to `total`.
///
/// # Safety
/// The launch is one-dimensional, of whole warps.
#[kernel]
pub unsafe fn add_to_total(values: &[f32], total: *mut f32) {
    // SAFETY: the whole warp is here, and every access to the total is atomic.
    unsafe {
        let sum = warp::sum(grid::stride(values.len()).map(|at| values[at]).sum());
        if warp::lane() == 0 {
            atomic::add(total, sum);
        }
    }
}
