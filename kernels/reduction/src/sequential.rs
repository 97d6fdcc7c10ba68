//! Step 2: the same tree with sequential addressing, which folds it in half each round.
//!
//! The threads that add are now side by side, so whole warps drop out and there are no bank conflicts.
//! Each round still costs a barrier.

use crate::Number;
use cuda_std::thread;
use support::{DeviceCell, dynamic_shared_cells, grid, kernel};

/// Sums each block's values.
#[kernel(shared_bytes_per_thread = size_of::<T>(), instances(<i32>, <u32>, <i64>, <u64>, <f32>, <f64>))]
pub fn sequential<T: Number>(values: &[T], block_sums: &[DeviceCell<T>]) {
    let (sums, tid) = (dynamic_shared_cells::<T>(), thread::thread_idx_x());
    let own = &sums[tid as usize];
    let mut sum = values.get(grid::thread_index() as usize).copied().unwrap_or_default();
    own.set(sum);
    let mut half = thread::block_dim_x() / 2;
    while half > 0 {
        thread::sync_threads(); // the round before is complete
        let neighbour = (tid + half) as usize;
        if tid < half && neighbour < sums.len() {
            sum = sum + sums[neighbour].get();
            own.set(sum);
        }
        half /= 2;
    }
    if tid == 0 {
        block_sums[thread::block_idx_x() as usize].set(sum);
    }
}
