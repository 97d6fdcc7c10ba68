//! Work that the threads of a block do together. It has barriers, so every thread of the block must
//! make the same call.

use crate::{
    DeviceCell, atomic, shared,
    warp::{self, Shuffle},
};
use core::{cell::Cell, num::Wrapping, ops::Add};
use cuda_std::thread;

/// This thread's number in a block of any shape. x changes fastest, and each 32 make a warp.
#[inline(always)]
pub fn thread_rank() -> u32 {
    let row = thread::thread_idx_z() * thread::block_dim_y() + thread::thread_idx_y();
    row * thread::block_dim_x() + thread::thread_idx_x()
}

/// How many threads the block has.
#[inline(always)]
pub fn thread_count() -> u32 {
    thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z()
}

/// Combines the block's values with an associative `operator`, and gives every thread the result.
///
/// The operands stay in the order of [`thread_rank`], so it need not be commutative. The block may
/// have any size and shape.
///
/// ```no_run
/// # let (value, index) = (0.0f32, 0usize);
/// let (max, argmax) = support::block::reduce((value, index), |a, b| if b.0 > a.0 { b } else { a });
/// ```
#[inline(always)]
pub fn reduce<T: Shuffle>(value: T, operator: impl Fn(T, T) -> T) -> T {
    let in_warp = warp::scan(value, &operator);
    let warps = thread_count().div_ceil(warp::SIZE);
    over_warps(in_warp, warps, operator).unwrap_or(in_warp)
}

/// An inclusive scan: [`reduce`] over this thread and those of a lower rank.
#[inline(always)]
pub fn scan<T: Shuffle>(value: T, operator: impl Fn(T, T) -> T) -> T {
    let in_warp = warp::scan(value, &operator);
    let before = over_warps(in_warp, thread_rank() / warp::SIZE, &operator);
    before.map_or(in_warp, |before| operator(before, in_warp))
}

/// Combines the totals of the first `warps` warps. A warp's total is `scanned` in its last thread.
#[inline(always)]
fn over_warps<T: Shuffle>(scanned: T, warps: u32, operator: impl Fn(T, T) -> T) -> Option<T> {
    let rank = thread_rank();
    if rank % warp::SIZE == warp::SIZE - 1 || rank == thread_count() - 1 {
        let next_cell = cells_of::<T>(rank / warp::SIZE);
        scanned.map_words(|word| {
            next_cell().set(word);
            word
        });
    }
    thread::sync_threads();
    let total_of = |warp| {
        let next_cell = cells_of::<T>(warp);
        scanned.map_words(|_| next_cell().get())
    };
    let result = (0..warps).map(total_of).reduce(operator);
    thread::sync_threads(); // the next call may now overwrite the totals
    result
}

/// Gives the cells that hold a warp's total, one for each call.
#[inline(always)]
fn cells_of<T: Shuffle>(warp: u32) -> impl Fn() -> &'static DeviceCell<u32> {
    let (words, next) = (shared::words_of_warps::<T>(), Cell::new(0));
    // The remainder only shows the compiler that a block has at most 32 warps.
    move || &words[next.replace(next.get() + 1)][warp as usize % 32]
}

/// The sum of `value` over the block, in every thread. It is [`reduce`] for a tuned kernel.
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
