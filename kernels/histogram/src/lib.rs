//! The kernels of `histogram`, a file for each step of the ladder.
//!
//! Read them in this order: [`global`], [`per_warp`], [`per_lane`]. Atomic additions to one counter
//! are serialised, so each step cuts the contention by privatising the counters.
//!
//! # The launch contract
//!
//! Every kernel takes `(bytes, counts)`, and adds to the `BINS` counts. `bytes` starts at a multiple
//! of 16. Blocks have [`THREADS`] threads, and there are enough that none gets 2^32 bytes.
#![no_std]

pub mod global;
pub mod per_lane;
pub mod per_warp;

use support::{Unroll, bits, grid, memory::load_vector};

/// The threads of a block.
pub const THREADS: usize = 1024;

/// The bin of a byte: its top bits.
#[inline(always)]
fn bin<const BINS: usize>(byte: usize) -> usize {
    byte / (256 / BINS)
}

/// Calls `count` for each byte of this thread's share, which it reads 16 at a time.
///
/// # Safety
/// `bytes` starts at a multiple of 16, and the grid has at least 16 threads.
#[inline(always)]
unsafe fn for_each_byte(bytes: &[u8], count: impl Fn(usize)) {
    let (first, threads) = (grid::thread_index() as usize, grid::thread_count() as usize);
    let (chunks, rest) = bytes.as_chunks::<16>();
    for chunk in (first..chunks.len()).step_by(threads).unroll_by::<1>() {
        // SAFETY: the chunk is inside the slice, and aligned as the caller promises.
        let words: [u32; 4] = unsafe { load_vector(chunks.as_ptr().add(chunk).cast()) };
        for i in (0..16).unroll() {
            count(bits::byte(words[i / 4], i as u32));
        }
    }
    if let Some(&byte) = rest.get(first) {
        count(byte.into());
    }
}
