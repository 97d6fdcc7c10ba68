//! A histogram. Each block counts in shared memory if the bins fit there, with several copies of each
//! counter, so that lanes with the same bin seldom wait for each other.

use crate::{Algorithm, Global, chunk, op::Bins};
use bytemuck::Pod;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use cuda_std::thread;
use support::{Unroll, atomic, shared, warp};

const THREADS: usize = 512;
const COUNTERS: usize = 8192;

type Reader = chunk::Reader<THREADS, 2>;

/// Counts the `T`s in each of some [`Bins`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Histogram<T, B> {
    #[doc(hidden)]
    pub input: Global<T>,
    /// Zeros, if [`Histogram::adds`].
    #[doc(hidden)]
    pub counts: Global<u64>,
    #[doc(hidden)]
    pub bins: B,
}

impl<T, B> Histogram<T, B> {
    /// Whether a grid of this many blocks adds to the counts, or overwrites them.
    #[doc(hidden)]
    #[inline(always)]
    pub fn adds(&self, blocks: usize) -> bool {
        blocks > 1 || self.counts.len > COUNTERS
    }
}

/// Any grid will do that leaves each block under 2^32 elements.
impl<T: Pod, B: Bins<T>> Algorithm for Histogram<T, B> {
    const THREADS: usize = THREADS;
    const TILE: usize = Reader::tile::<T>();
    const MIN_BLOCKS: usize = 2;

    #[inline(always)]
    unsafe fn run(self) {
        let (counts, tid) = (self.counts, thread::thread_idx_x() as usize);
        let counters = shared!([u32; COUNTERS]).cast::<u32>();
        let private = if counts.len <= COUNTERS { counts.len } else { 0 };
        let copies = 1 << (COUNTERS as u32 / private.max(1) as u32).min(warp::SIZE).ilog2();
        for counter in (tid..private * copies).step_by(THREADS).unroll_by::<1>() {
            // SAFETY: it is this thread's until the barrier.
            unsafe { *counters.add(counter) = 0 };
        }
        thread::sync_threads();

        let own = counters.wrapping_add(warp::lane() as usize % copies);
        // SAFETY: each bin is inside its array, and between the barriers every access is atomic.
        unsafe {
            Reader::for_each(self.input, |element, _, _| match self.bins.bin(element) {
                Some(bin) if bin < private => _ = atomic::add_in_shared(own.add(bin * copies), 1),
                Some(bin) if bin < counts.len => {
                    _ = AtomicU64::from_ptr(counts.at(bin)).fetch_add(1, Relaxed)
                }
                _ => {}
            });
        }
        thread::sync_threads();

        for bin in (tid..private).step_by(THREADS).unroll_by::<1>() {
            // SAFETY: nobody writes the counters now, and any other blocks add atomically too.
            unsafe {
                // Each lane starts at another copy, so there are no bank conflicts.
                let copy = |turn: usize| *counters.add(bin * copies + (bin + turn) % copies);
                let count = u64::from((0..copies).unroll_by::<1>().map(copy).sum::<u32>());
                if !self.adds(thread::grid_dim_x() as usize) {
                    *counts.at(bin) = count;
                } else if count > 0 {
                    AtomicU64::from_ptr(counts.at(bin)).fetch_add(count, Relaxed);
                }
            }
        }
    }
}
