//! The kernels of `threadFenceReduction`.
#![no_std]

use cuda_std::{kernel, thread};
use support::{block, grid};

/// Writes each block's share of the sum to `block_sums`.
///
/// # Safety
/// The launch is one-dimensional, of whole warps, and each block has a place in `block_sums`.
#[kernel]
pub unsafe fn sum_blocks(values: &[f32], block_sums: *mut f32) {
    // SAFETY: the whole block is here, and the place is its own.
    unsafe {
        let sum = block::sum(grid::stride(values.len()).map(|at| values[at]).sum());
        if thread::thread_idx_x() == 0 {
            block_sums.add(thread::block_idx_x() as usize).write(sum);
        }
    }
}

/// Writes the whole sum to `total`. No block waits for another: whichever finishes last adds up the rest.
///
/// # Safety
/// As for [`sum_blocks`]. `finished` is 0, and is left so.
#[kernel]
pub unsafe fn sum_all(values: &[f32], block_sums: *mut f32, finished: *mut u32, total: *mut f32) {
    let (me, blocks) = (thread::thread_idx_x(), thread::grid_dim_x());
    // SAFETY: the whole block takes one path, and the last reads only sums that have been published.
    unsafe {
        sum_blocks(values, block_sums);
        // Without a fence, another block could see this one's ticket before it sees its sum.
        thread::device_fence();
        if block::ticket(finished) == blocks - 1 {
            // And without this one, the reads below could be answered from before the ticket.
            thread::device_fence();
            let mine = (me..blocks).step_by(thread::block_dim_x() as usize);
            let sum = block::sum(mine.map(|block| block_sums.add(block as usize).read()).sum());
            if me == 0 {
                total.write(sum);
                finished.write(0);
            }
        }
    }
}
