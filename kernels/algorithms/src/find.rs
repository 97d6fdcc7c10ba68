//! A search that stops early. The blocks go through the input together, from its start, and a block
//! leaves once a match is known that lies before its next tile.

use crate::{
    Algorithm, Global, Partials, Words, how_many,
    monoid::{Monoid, Of},
    op::{Min, Predicate},
    select::test_rows,
};
use bytemuck::Pod;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use cuda_std::thread;

const THREADS: usize = 256;
const MAX_ROWS: usize = 16;

/// Finds the first `T` that a [`Predicate`] accepts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Find<T, P> {
    #[doc(hidden)]
    pub input: Global<T>,
    /// Gets the index, or the input's length.
    #[doc(hidden)]
    pub result: Global<u64>,
    #[doc(hidden)]
    pub partials: Partials<Words<u64>>,
    /// The complement of the lowest index that has been found. It is 0, and is left so.
    #[doc(hidden)]
    pub found: Global<u64>,
    #[doc(hidden)]
    pub predicate: P,
}

impl<T, P> Find<T, P> {
    const ROWS: usize = how_many(size_of::<T>(), 4 * MAX_ROWS, MAX_ROWS);
}

/// Any grid will do.
impl<T: Pod, P: Predicate<T>> Algorithm for Find<T, P> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS * Self::ROWS;

    #[inline(always)]
    unsafe fn run(self) {
        let (input, tid) = (self.input, thread::thread_idx_x() as usize);
        // SAFETY: every access to it is atomic.
        let found = unsafe { AtomicU64::from_ptr(self.found.at(0)) };
        let (mut start, mut mine) = (thread::block_idx_x() as usize * Self::TILE, input.len);
        while start < input.len {
            let is_beaten = tid == 0 && (!found.load(Relaxed) as usize) < start;
            // SAFETY: the input is readable.
            let (_, matches) =
                unsafe { test_rows(input, start + tid, (Self::ROWS, THREADS), self.predicate) };
            if matches != 0 {
                mine = start + tid + matches.trailing_zeros() as usize * THREADS;
            }
            if thread::sync_threads_or(u32::from(matches != 0 || is_beaten)) != 0 {
                break;
            }
            start += thread::grid_dim_x() as usize * Self::TILE;
        }

        let least = Of::<u64, _>::new(Min);
        // SAFETY: the whole grid is here.
        unsafe {
            let of_block = least.reduce_block(Words(mine as u64));
            if tid == 0 && of_block.0 < input.len as u64 {
                found.fetch_max(!of_block.0, Relaxed);
            }
            self.partials.finish(least, of_block, |first| {
                *self.result.at(0) = first.0;
                found.store(0, Relaxed);
            });
        }
    }
}
