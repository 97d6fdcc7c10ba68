//! Step 3: a warp reduces its values in registers, with shuffles, and needs no barrier for it.
//!
//! Only the warps' sums go through shared memory. But a thread still loads just one number in its
//! life, so too few loads are in flight to hide the memory's latency.

use crate::Number;
use cuda_std::thread;
use support::{DeviceCell, Unroll, grid, kernel, shared_cells, warp};

/// Sums each block's values.
#[kernel(instances(<i32>, <u32>, <i64>, <u64>, <f32>, <f64>))]
pub fn shuffle<T: Number>(values: &[T], block_sums: &[DeviceCell<T>]) {
    let sum = block_sum(values.get(grid::thread_index() as usize).copied().unwrap_or_default());
    if thread::thread_idx_x() == 0 {
        block_sums[thread::block_idx_x() as usize].set(sum);
    }
}

/// The sum of `value` over the block, in its first thread. The whole block must make this call.
#[inline(always)]
pub(crate) fn block_sum<T: Number>(value: T) -> T {
    let warp_sums = shared_cells!([T; 32]);
    let (warp, lane) = (warp::index(), warp::lane());
    let of_warp = warp_sum(value);
    if lane == 0 {
        warp_sums[warp as usize].set(of_warp);
    }
    thread::sync_threads();
    if warp > 0 {
        return of_warp;
    }
    let has_warp = lane < thread::block_dim_x() / warp::SIZE;
    warp_sum(if has_warp { warp_sums[lane as usize].get() } else { T::default() })
}

/// The sum of `value` over the warp, in its first lane. The whole warp must make this call.
#[inline(always)]
fn warp_sum<T: Number>(mut value: T) -> T {
    for half in [16, 8, 4, 2, 1].into_iter().unroll() {
        value = value + warp::shuffle_down(value, half);
    }
    value
}
