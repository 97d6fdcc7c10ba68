//! Step 2: sum each tile first, so that the scan proper already knows where it starts.
//!
//! Every number is read twice but written once, and warps scan in registers, with shuffles. What is
//! left to gain is the first of those reads.

use crate::{read_run, sum_of, write_run};
use core::num::Wrapping;
use cuda_std::{kernel, thread};
use support::block;

/// Writes each tile's sum.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn sum_tiles(input: &[u32], tile_sums: *mut u32) {
    // SAFETY: the whole block is here, and the sum is its own.
    unsafe {
        let Wrapping(sum) = block::sum(Wrapping(sum_of(read_run(input))));
        if thread::thread_idx_x() == 0 {
            tile_sums.add(thread::block_idx_x() as usize).write(sum);
        }
    }
}

/// Scans each tile, starting from the sum of those before it.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn scan_from(input: &[u32], offsets: &[u32], output: *mut u32) {
    let (run, offset) = (read_run(input), offsets[thread::block_idx_x() as usize]);
    // SAFETY: the whole block is here, and the output is as long as the input.
    unsafe {
        let before = block::exclusive_sum(sum_of(run));
        write_run(output, input.len(), run, offset.wrapping_add(before));
    }
}
