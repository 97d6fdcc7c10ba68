//! Work that the threads of a block do together.

use crate::{
    atomic, shared,
    warp::{self, Shuffle},
};
use core::{num::Wrapping, ops::Add};
use cuda_std::thread;

/// The sum of `value` over the block, in every thread.
///
/// # Safety
/// The block must be one-dimensional and made of whole warps, and all of it must make this call.
#[inline(always)]
pub unsafe fn sum<T: Shuffle + Default + Add<Output = T>>(value: T) -> T {
    let warp_sums = shared!([T; 32]).cast::<T>();
    let (warp, lane) = (warp::index(), warp::lane());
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

/// The wrapping sum of `value` over the threads before this one.
///
/// # Safety
/// As for [`sum`].
#[inline(always)]
pub unsafe fn exclusive_sum(value: u32) -> u32 {
    let warp_sums = shared!([u32; 32]).cast::<u32>();
    let (warp, lane) = (warp::index(), warp::lane());
    // SAFETY: as in `sum`.
    unsafe {
        let in_warp = warp::inclusive_sum(value);
        if lane == warp::SIZE - 1 {
            *warp_sums.add(warp as usize) = in_warp;
        }
        thread::sync_threads();
        let share = if lane < warp { *warp_sums.add(lane as usize) } else { 0 };
        thread::sync_threads();
        warp::sum(Wrapping(share)).0.wrapping_add(in_warp).wrapping_sub(value)
    }
}

/// Adds one to `*counter`, and gives every thread what was there before.
///
/// Blocks that are numbered this way have started in that order, so one can wait for those before
/// it. `block_idx_x` makes no such promise.
///
/// # Safety
/// The whole of a one-dimensional block must make this call, once. Other blocks may meanwhile access
/// `counter` only atomically.
#[inline(always)]
pub unsafe fn ticket(counter: *mut u32) -> u32 {
    let ticket = shared!(u32);
    // SAFETY: one thread writes the ticket, before the barrier.
    unsafe {
        if thread::thread_idx_x() == 0 {
            *ticket = atomic::add(counter, 1);
        }
        thread::sync_threads();
        *ticket
    }
}
