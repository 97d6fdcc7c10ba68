//! Counts the digits in all four places of the keys at once.

use super::{DIGIT_BITS, DIGITS, Key, PLACES};
use cuda_std::{kernel, thread};
use support::{Unroll, atomic, grid, memory::load_array, shared, warp};

/// The threads of a block of [`count_digits`]: one for each place and digit.
pub const COUNT_THREADS: usize = PLACES * DIGITS;

/// Each place has this many copies of its counters, so that a digit has one in each of the 32 banks.
const COPIES: usize = 32 / PLACES;

/// Adds to `counts[place][digit]` how many keys have that digit in that place.
///
/// # Safety
/// Blocks have [`COUNT_THREADS`] threads, and `keys` starts at a multiple of 16 bytes.
#[kernel(max_threads = COUNT_THREADS, instances(<u32>, <f32>))]
pub unsafe fn count_digits<K: Key>(keys: &[K], counts: *mut u32) {
    let counters = shared!([[u32; 32]; DIGITS]).cast::<u32>();
    let (tid, lane) = (thread::thread_idx_x() as usize, warp::lane() as usize);
    for turn in (0..COPIES).unroll() {
        // SAFETY: the counter is this thread's until the barrier.
        unsafe { counters.add(turn * COUNT_THREADS + tid).write(0) };
    }
    thread::sync_threads();

    // Each quarter of a warp starts at another place, so there are no bank conflicts.
    let count = |key: K| {
        let turned = key.to_ordered().rotate_right((lane / COPIES) as u32 * DIGIT_BITS);
        for (turn, digit) in turned.to_le_bytes().into_iter().enumerate().unroll() {
            let bank = (lane + turn * COPIES) % 32;
            // SAFETY: between the barriers, every access is atomic.
            unsafe { atomic::add_in_shared(counters.add(usize::from(digit) * 32 + bank), 1) };
        }
    };
    let (first, threads) = (grid::thread_index() as usize, grid::thread_count() as usize);
    for eighth in (first..keys.len() / 8).step_by(threads).unroll_by::<1>() {
        // SAFETY: the keys are inside the slice, at a multiple of 16 bytes.
        for key in unsafe { load_array::<K, 8>(keys.as_ptr().add(8 * eighth)) }.into_iter().unroll()
        {
            count(key);
        }
    }
    if let Some(&key) = keys.get(keys.len() / 8 * 8 + first) {
        count(key);
    }
    thread::sync_threads();

    let (digit, place) = (tid / PLACES, tid % PLACES);
    // SAFETY: nobody writes the counters now, and the other blocks add atomically too.
    unsafe {
        let total = load_array::<u32, COPIES>(counters.add(tid * COPIES)).into_iter().sum();
        atomic::add(counts.add(place * DIGITS + digit), total);
    }
}
