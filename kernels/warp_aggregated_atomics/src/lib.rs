//! The kernel of `warpAggregatedAtomicsCG`.
#![no_std]
#![forbid(unsafe_code)]

use support::{DeviceCell, grid, kernel, warp};

/// Copies the positive values to `kept`, in no fixed order, and adds their number to `count[0]`: stream
/// compaction. The launch is of whole warps, with a thread for each value.
///
/// Each value needs an index of its own, and an atomic addition would give it one. But atomics on one
/// address are serialised. So a warp counts its values with a ballot, and one lane adds for them all.
#[kernel]
pub fn keep_positive(values: &[i32], kept: &[DeviceCell<i32>], count: &[DeviceCell<u32>]) {
    // The threads past the end stay, because the whole warp must vote.
    let value = values.get(grid::thread_index() as usize).copied().unwrap_or(0);
    let keepers = warp::ballot(value > 0);
    let mut start = 0;
    if warp::lane() == 0 && keepers != 0 {
        start = count[0].fetch_add(keepers.count_ones());
    }
    let start = warp::shuffle(start, 0);
    if value > 0 {
        let keepers_below = keepers & ((1 << warp::lane()) - 1);
        kept[(start + keepers_below.count_ones()) as usize].set(value);
    }
}
