//! Recursion, whose stack the driver cannot work out.

use crate::{THREADS, emit, tid};
use alloc::vec::Vec;
use core::hint::black_box;
use cuda_std::{kernel, thread};

compared!(recursion: long_stable_sort, long_unstable_sort, thirty_levels);

/// Many keys for a few threads, which is enough to overflow a stack.
fn keys(a: u64, b: u64) -> Vec<u64> {
    let count = if a == 1 { 5000 } else { 50 };
    let step = |key: &u64| Some(key.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
    core::iter::successors(Some(a ^ b), step).take(count).collect()
}

fn hash(keys: &[u64]) -> u64 {
    keys.iter().fold(0, |hash, key| hash.rotate_left(7) ^ key)
}

/// Its quicksort calls itself, below a buffer of 4 KiB.
#[inline(never)]
pub fn long_stable_sort(a: u64, b: u64) -> u64 {
    let mut keys = keys(a, b);
    keys.sort_by_key(|key| key >> 40);
    hash(&keys)
}

/// So does this one.
#[inline(never)]
pub fn long_unstable_sort(a: u64, b: u64) -> u64 {
    let mut keys = keys(a, b);
    keys.sort_unstable();
    hash(&keys)
}

/// Each level keeps an array until the one below returns.
#[inline(never)]
pub fn thirty_levels(a: u64, b: u64) -> u64 {
    fn descend(levels: u64, seed: u64) -> u64 {
        let kept = black_box([seed; 32]);
        let below = if levels == 0 { 0 } else { descend(levels - 1, seed.rotate_left(3) ^ levels) };
        hash(black_box(&kept)) ^ below.rotate_left(1)
    }
    descend(black_box(30), a ^ b)
}

/// The odd threads recurse, and then each thread gets its neighbour's result through shared memory.
#[kernel]
pub unsafe fn exchange_after_recursion(out: *mut u64) {
    let (slots, tid) = (support::shared!([u64; THREADS]), tid());
    let value = if tid % 2 == 1 { thirty_levels(tid as u64, 0) } else { tid as u64 };
    // SAFETY: each thread writes its own slot, and the barrier separates the writes from the reads.
    unsafe {
        (*slots)[tid] = value;
        thread::sync_threads();
        emit(out, [(*slots)[tid ^ 1]]);
    }
}
