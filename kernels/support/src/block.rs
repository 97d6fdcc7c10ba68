//! Work that the threads of a block do together.

use crate::{
    shared,
    warp::{self, Shuffle},
};
use core::ops::Add;
use cuda_std::thread;

/// The sum of `value` over the block, in every thread.
///
/// # Safety
/// The block must be one-dimensional and made of whole warps, and all of it must make this call.
#[inline(always)]
pub unsafe fn sum<T: Shuffle + Default + Add<Output = T>>(value: T) -> T {
    let warp_sums = shared!([T; 32]).cast::<T>();
    let (warp, lane) = (thread::thread_idx_x() / warp::SIZE, thread::thread_idx_x() % warp::SIZE);
    let warps = thread::block_dim_x() / warp::SIZE;
    // SAFETY: a block has at most 32 warps, each writes its own slot, and barriers keep the reads
    // apart from the writes of this call and of the next.
    unsafe {
        let of_warp = warp::sum(value);
        if lane == 0 {
            *warp_sums.add(warp as usize) = of_warp;
        }
        thread::sync_threads();
        let share = if lane < warps { *warp_sums.add(lane as usize) } else { T::default() };
        thread::sync_threads();
        warp::sum(share)
    }
}
