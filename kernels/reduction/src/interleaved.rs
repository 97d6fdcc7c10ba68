//! Step 1, where the SDK starts: a tree in shared memory, with interleaved addressing.
//!
//! The threads that add are scattered over all the warps. That is warp divergence: every warp runs
//! every round, with ever fewer active lanes.

use crate::Number;
use cuda_std::thread;
use support::{DeviceCell, dynamic_shared_cells, grid, kernel};

/// Sums each block's values.
#[kernel(shared_bytes_per_thread = size_of::<T>(), instances(<i32>, <u32>, <i64>, <u64>, <f32>, <f64>))]
pub fn interleaved<T: Number>(values: &[T], block_sums: &[DeviceCell<T>]) {
    let (sums, tid) = (dynamic_shared_cells::<T>(), thread::thread_idx_x());
    let own = &sums[tid as usize];
    // Past the end there are zeros, so the last block needs no special case.
    let mut sum = values.get(grid::thread_index() as usize).copied().unwrap_or_default();
    own.set(sum);
    let mut stride = 1;
    while stride < thread::block_dim_x() {
        thread::sync_threads(); // the round before is complete
        let is_active = tid & (2 * stride - 1) == 0; // a multiple of twice the stride
        let neighbour = (tid + stride) as usize;
        if is_active && neighbour < sums.len() {
            sum = sum + sums[neighbour].get();
            own.set(sum);
        }
        stride *= 2;
    }
    if tid == 0 {
        block_sums[thread::block_idx_x() as usize].set(sum);
    }
}
