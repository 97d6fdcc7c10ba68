//! The kernel of `warpAggregatedAtomicsCG`.
#![no_std]

use cuda_std::kernel;
use support::{atomic, grid, warp};

/// Copies the positive values to `kept`, in no fixed order, and adds their number to `count`.
///
/// Each value needs a place of its own, and an atomic addition to `count` would give it one. But those
/// take turns. So a warp counts its values with a vote, and one lane takes room for them all.
///
/// # Safety
/// The launch is one-dimensional, of whole warps, with a thread for each value. `kept` has room for them
/// all, and `count` is 0.
#[kernel]
pub unsafe fn keep_positive(values: &[i32], kept: *mut i32, count: *mut u32) {
    // The threads past the end stay, because the whole warp must vote.
    let value = values.get(grid::thread_index() as usize).copied().unwrap_or(0);
    // SAFETY: the whole warp is here, and each kept value gets another place.
    unsafe {
        let keepers = warp::ballot(value > 0);
        let mut start = 0;
        if warp::lane() == 0 && keepers != 0 {
            start = atomic::add(count, keepers.count_ones());
        }
        let start = warp::shuffle(start, 0);
        if value > 0 {
            let keepers_below = keepers & ((1 << warp::lane()) - 1);
            kept.add((start + keepers_below.count_ones()) as usize).write(value);
        }
    }
}
