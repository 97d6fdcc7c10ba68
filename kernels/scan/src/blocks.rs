//! Step 1, the SDK's algorithm: scan each tile, scan the tiles' sums, and add those back.
//!
//! Every number is read twice and written twice.

use crate::{RUN, THREADS, TILE, read_run, sum_of, write_run};
use cuda_std::{kernel, thread};
use support::{Unroll, shared};

/// Scans each tile by itself, and writes its sum.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn scan_tiles(input: &[u32], output: *mut u32, tile_sums: *mut u32) {
    let (sums, tid) = (shared!([u32; THREADS]), thread::thread_idx_x() as usize);
    let run = read_run(input);

    // Hillis and Steele's scan: each round doubles how far back a thread's sum reaches.
    let mut inclusive = sum_of(run);
    for reach in (0..THREADS.ilog2()).map(|round| 1 << round) {
        // SAFETY: each thread writes its own sum, and barriers separate the writes from the reads.
        unsafe {
            (*sums)[tid] = inclusive;
            thread::sync_threads();
            if tid >= reach {
                inclusive = inclusive.wrapping_add((*sums)[tid - reach]);
            }
            thread::sync_threads();
        }
    }
    // SAFETY: the output is as long as the input, and the sum is this block's.
    unsafe {
        write_run(output, input.len(), run, inclusive.wrapping_sub(sum_of(run)));
        if tid == THREADS - 1 {
            tile_sums.add(thread::block_idx_x() as usize).write(inclusive);
        }
    }
}

/// Adds to each tile the sum of those before it.
///
/// # Safety
/// The crate's launch contract. `output` has `len` elements.
#[kernel]
pub unsafe fn add_offsets(offsets: &[u32], output: *mut u32, len: usize) {
    let tile = thread::block_idx_x() as usize;
    for turn in (0..RUN).unroll() {
        let at = tile * TILE + turn * THREADS + thread::thread_idx_x() as usize;
        if at < len {
            // SAFETY: the element is inside the output, and is this thread's alone.
            unsafe { *output.add(at) = (*output.add(at)).wrapping_add(offsets[tile]) };
        }
    }
}
