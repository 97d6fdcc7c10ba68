//! The kernel of `reductionMultiBlockCG`.
#![no_std]

use cuda_std::{kernel, thread};
use support::{block, grid};

/// Writes the sum of `values` to `total`.
///
/// # Safety
/// The launch is cooperative and one-dimensional, of whole warps. Each block has an element of
/// `block_sums`, and `barrier` is as [`grid::sync`] needs it.
#[kernel]
pub unsafe fn sum(values: &[f32], block_sums: *mut f32, barrier: *mut u32, total: *mut f32) {
    let (tid, block) = (thread::thread_idx_x() as usize, thread::block_idx_x() as usize);
    // SAFETY: every thread reaches the grid's barrier, which separates the writes of the sums from
    // the reads.
    unsafe {
        let of_block = block::sum(grid::stride(values.len()).map(|at| values[at]).sum());
        if tid == 0 {
            block_sums.add(block).write(of_block);
        }

        // In an ordinary launch this could deadlock, waiting for a block that cannot start until
        // one ends.
        grid::sync(barrier);

        if block == 0 {
            let mine = (tid..thread::grid_dim_x() as usize).step_by(thread::block_dim_x() as usize);
            let of_grid = block::sum(mine.map(|block| block_sums.add(block).read()).sum());
            if tid == 0 {
                total.write(of_grid);
            }
        }
    }
}
