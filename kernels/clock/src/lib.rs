//! The kernel of `clock`.
#![no_std]

use cuda_std::{kernel, misc::clock, thread};
use support::shared;

/// The threads of a block.
pub const THREADS: usize = 256;

/// Has each block find the least of the values, and the cycles that it took.
///
/// # Safety
/// Blocks have [`THREADS`] threads, and there are twice as many values. Each block has a place in
/// `minima` and in `cycles`.
#[kernel]
pub unsafe fn timed_minimum(values: &[f32], minima: *mut f32, cycles: *mut u64) {
    let (least, me) = (shared!([f32; THREADS]), thread::thread_idx_x() as usize);
    // Each multiprocessor has a counter of its own, so only a difference within one block means anything.
    let start = clock();

    // SAFETY: in each round the lower half is written and the upper half only read, and a barrier follows.
    unsafe {
        (*least)[me] = values[me].min(values[me + THREADS]);
        for half in (0..THREADS.ilog2()).rev().map(|round| 1 << round) {
            thread::sync_threads();
            if me < half {
                (*least)[me] = (*least)[me].min((*least)[me + half]);
            }
        }
        if me == 0 {
            let block = thread::block_idx_x() as usize;
            minima.add(block).write((*least)[0]);
            cycles.add(block).write(clock() - start);
        }
    }
}
