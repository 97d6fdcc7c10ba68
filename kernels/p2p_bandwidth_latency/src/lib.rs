//! The kernels of `p2pBandwidthLatencyTest`.
#![no_std]
#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use support::{Output, block, grid, kernel};

/// What is copied. A link is used best when each thread moves 16 bytes.
pub type Word = u128;

/// A word that depends on all of `key` and its `index`.
fn pattern(key: u64, index: usize) -> Word {
    let mixed = (key ^ (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    Word::from(mixed) << 64 | Word::from(!mixed.rotate_left(29))
}

/// Writes the pattern of `key`.
#[kernel]
pub fn fill(key: u64, words: Output<Word>) {
    for (i, word) in words.grid_stride() {
        *word = pattern(key, i);
    }
}

/// Copies with loads and stores, in place of the copy engine. Either side may be a peer's.
#[kernel]
pub fn copy(from: &[Word], to: Output<Word>) {
    for (i, word) in to.grid_stride() {
        *word = from[i];
    }
}

/// Counts the words that have the pattern of `key`, so that no copy need go to the host to be checked.
#[kernel]
pub fn count_right(key: u64, words: &[Word], count: &[AtomicU64]) {
    let mine = grid::stride(words.len()).filter(|&i| words[i] == pattern(key, i)).count() as u64;
    let of_block = block::reduce(mine, |a, b| a + b);
    if block::thread_rank() == 0 {
        count[0].fetch_add(of_block, Relaxed);
    }
}
