//! The kernel of `clock`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::{misc::clock, thread};
use support::{DeviceCell, kernel, shared_cells};

/// The threads of a block.
pub const THREADS: usize = 256;

/// Has each block find the least of `2 * THREADS` values, and the cycles that it took.
#[kernel(block = THREADS)]
pub fn timed_minimum(values: &[f32], minima: &[DeviceCell<f32>], cycles: &[DeviceCell<u64>]) {
    let (least, tid) = (shared_cells!([f32; THREADS]), thread::thread_idx_x() as usize);
    // Each multiprocessor has a counter of its own, so only a difference within one block means anything.
    let start = clock();

    // A tree reduction: each round folds the upper half onto the lower.
    least[tid].set(values[tid].min(values[tid + THREADS]));
    for half in (0..THREADS.ilog2()).rev().map(|round| 1 << round) {
        thread::sync_threads();
        if tid < half {
            least[tid].set(least[tid].get().min(least[tid + half].get()));
        }
    }
    if tid == 0 {
        let block = thread::block_idx_x() as usize;
        minima[block].set(least[0].get());
        cycles[block].set(clock() - start);
    }
}
