//! Thread indices, warp and block operations, and atomics.

use crate::{emit, tid};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use cuda_std::{
    atomic::{AtomicF32, mid},
    kernel, misc, thread,
};
use support::{block, warp};

/// Exchanges values within the warp and the block.
#[kernel]
pub unsafe fn exchanges(out: *mut u64) {
    let (before, value) = (misc::clock(), (tid() as u64) << 32 | 1);
    thread::device_fence();
    cuda_std::warp::sync_warp(u32::MAX);
    let is_third = tid().is_multiple_of(3).into();
    emit(
        out,
        [
            cuda_std::warp::lane_id().into(),
            (thread::warp_size() + thread::index() + thread::grid_dim().product()).into(),
            warp::shuffle(value, 7),
            warp::shuffle_up(value, 2),
            warp::shuffle_down(value, 2),
            warp::sum(tid() as f32) as u64,
            block::sum(value),
            thread::sync_threads_count(is_third).into(),
            (thread::sync_threads_and(is_third) != 0).into(),
            (thread::sync_threads_or(is_third) != 0).into(),
            (misc::clock() > before).into(),
        ],
    );
}

/// Every thread updates each of the words, with a mix of orderings and scopes.
#[kernel]
pub unsafe fn atomics(words: *mut u32, float: *mut f32) {
    let tid = tid() as u32;
    mid::atomic_fetch_add_u32_device(words, SeqCst, tid);
    mid::atomic_fetch_sub_u32_block(words.add(1), AcqRel, 2);
    mid::atomic_fetch_or_u32_system(words.add(2), Release, 1 << (tid % 20));
    mid::atomic_fetch_min_i32_device(words.add(3).cast(), Acquire, 5 - tid as i32);
    mid::atomic_fetch_exch_u32_device(words.add(4), Relaxed, 9);
    mid::atomic_store_32_device(
        words.add(5),
        Release,
        mid::atomic_load_32_device(words.add(4), SeqCst),
    );
    (*float.cast::<AtomicF32>()).fetch_sub(0.5, Relaxed);
}

/// Keeps the device busy for this many of its clock's ticks.
#[kernel]
pub unsafe fn linger(ticks: u64) {
    let start = misc::clock();
    while misc::clock() - start < ticks {}
}
