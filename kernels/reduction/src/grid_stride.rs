//! Step 4, where the SDK ends: each thread first adds up many values, in a grid-stride loop.
//!
//! The tree is then a small part of the work, and one small launch finishes the sum. The speed depends
//! on how many loads are in flight: try `--maxblocks=64`, which is the SDK's default.

use crate::{Number, shuffle::block_sum};
use cuda_std::thread;
use support::{DeviceCell, grid, kernel};

/// Sums each block's share of the values, with any number of blocks.
#[kernel(instances(<i32>, <u32>, <i64>, <u64>, <f32>, <f64>))]
pub fn grid_stride<T: Number>(values: &[T], block_sums: &[DeviceCell<T>]) {
    // Neighbouring threads load neighbouring values, which is coalesced, and then the whole grid moves on.
    let own = (grid::thread_index() as usize..values.len()).step_by(grid::thread_count() as usize);
    let sum = block_sum(own.fold(T::default(), |sum, i| sum + values[i]));
    if thread::thread_idx_x() == 0 {
        block_sums[thread::block_idx_x() as usize].set(sum);
    }
}
