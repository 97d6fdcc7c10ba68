//! The kernels of `mergeSort`.
#![no_std]

use cuda_std::{kernel, thread};
use cust_core::DeviceCopy;
use support::{Unroll, array_from_fn, shared};

/// The threads of a block.
pub const THREADS: usize = 256;
/// How many neighbouring records a thread has. It is odd, which avoids bank conflicts.
const RUN: usize = 7;
/// How many records a block has.
pub const TILE: usize = THREADS * RUN;

/// A key and what goes along with it. The alignment lets one instruction move both.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C, align(8))]
pub struct Record {
    /// What records are ordered by.
    pub key: u32,
    /// What goes along.
    pub value: u32,
}

/// Fills up the last tile. It stays behind every real record, because the sort is stable.
const FILLER: Record = Record { key: u32::MAX, value: 0 };

/// Two sorted lists, of which the second follows the first in memory.
#[derive(Clone, Copy)]
struct Pair {
    start: *const Record,
    first_len: u32,
    second_len: u32,
}

impl Pair {
    /// How many of the first `count` records of their merge come from the first list.
    ///
    /// This search, along the *merge path*, is what lets many threads share one merge.
    #[inline(always)]
    unsafe fn split(self, count: u32) -> u32 {
        let (mut low, mut high) =
            (count.saturating_sub(self.second_len), count.min(self.first_len));
        while low < high {
            let middle = low + (high - low) / 2;
            // SAFETY: the bounds keep both places inside their lists.
            let key = |at: u32| unsafe { (*self.start.add(at as usize)).key };
            if key(middle) <= key(self.first_len + (count - 1 - middle)) {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low
    }

    /// The [`RUN`] records of their merge that follow the first `skipped`. Of equals, the first list's go first.
    #[inline(always)]
    unsafe fn merge(self, skipped: u32) -> [Record; RUN] {
        let end = self.first_len + self.second_len;
        // SAFETY: a place is read only if it is before the end.
        unsafe {
            let read = |at: u32| if at < end { *self.start.add(at as usize) } else { FILLER };
            let mut i = self.split(skipped.min(end));
            let mut j = self.first_len + skipped.min(end) - i;
            let (mut a, mut b) = (read(i), read(j));
            array_from_fn(|_| {
                let takes_first = i < self.first_len && (j >= end || a.key <= b.key);
                let (taken, next) = if takes_first { (a, read(i + 1)) } else { (b, read(j + 1)) };
                if takes_first {
                    (i, a) = (i + 1, next)
                } else {
                    (j, b) = (j + 1, next)
                }
                taken
            })
        }
    }
}

/// Replaces the block's `tile` with each thread's `run`. The whole block must make this call.
#[inline(always)]
unsafe fn put(tile: *mut Record, run: [Record; RUN]) {
    thread::sync_threads();
    for i in (0..RUN).unroll() {
        // SAFETY: the run's places are this thread's between the barriers.
        unsafe { *tile.add(thread::thread_idx_x() as usize * RUN + i) = run[i] };
    }
    thread::sync_threads();
}

/// The positions in a tile that this thread copies, so that a warp's accesses are coalesced.
#[inline(always)]
fn places(len: usize) -> impl Iterator<Item = usize> {
    (0..RUN)
        .unroll()
        .map(|turn| turn * THREADS + thread::thread_idx_x() as usize)
        .filter(move |&at| at < len)
}

/// Sorts each tile by itself.
///
/// # Safety
/// Each [`TILE`] has a block of [`THREADS`] threads, and `output` is as long as `input`.
#[kernel(max_threads = THREADS)]
pub unsafe fn sort_tiles(input: &[Record], output: *mut Record) {
    let tile = shared!([Record; TILE]).cast::<Record>();
    let (start, tid) = (thread::block_idx_x() as usize * TILE, thread::thread_idx_x() as usize);
    // SAFETY: barriers separate the writes of the tile from its reads, and the block's output is
    // its own.
    unsafe {
        places(TILE).for_each(|at| *tile.add(at) = *input.get(start + at).unwrap_or(&FILLER));
        thread::sync_threads();
        // A thread sorts its run by swapping neighbours, and then the runs merge in pairs.
        let mut run: [Record; RUN] = array_from_fn(|i| *tile.add(tid * RUN + i));
        for round in (0..RUN).unroll() {
            for i in (0..RUN / 2).unroll().map(|pair| 2 * pair + round % 2) {
                if run[i].key > run[i + 1].key {
                    (run[i], run[i + 1]) = (run[i + 1], run[i]);
                }
            }
        }
        put(tile, run);
        for threads in (0..THREADS.ilog2()).map(|round| 1 << round) {
            let (first, len) = (tid & !(2 * threads - 1), (threads * RUN) as u32);
            let pair = Pair { start: tile.add(first * RUN), first_len: len, second_len: len };
            put(tile, pair.merge(((tid - first) * RUN) as u32));
        }
        places(input.len() - start).for_each(|at| *output.add(start + at) = *tile.add(at));
    }
}

/// Merges sorted lists of this many `tiles` in pairs. Each block makes one tile of the result.
///
/// # Safety
/// As for [`sort_tiles`], with fewer than 2^32 records.
#[kernel(max_threads = THREADS)]
pub unsafe fn merge_tiles(input: &[Record], output: *mut Record, tiles: u32) {
    let (tile, splits) = (shared!([Record; TILE]).cast::<Record>(), shared!([u32; 2]));
    let (block, tid) = (thread::block_idx_x(), thread::thread_idx_x() as usize);
    let (start, base) = (block as usize * TILE, (block - block % (2 * tiles)) as usize * TILE);
    let (len, left) = (TILE.min(input.len() - start), input.len() - base);
    let first_len = left.min(tiles as usize * TILE);
    let second_len = (left - first_len).min(first_len);
    let lists = Pair {
        start: input[base..].as_ptr(),
        first_len: first_len as u32,
        second_len: second_len as u32,
    };
    // SAFETY: as in `sort_tiles`. The splits keep the reads inside the two lists.
    unsafe {
        // Two threads find where the tile's records are in the lists, and the block fetches just those.
        if tid < 2 {
            (*splits)[tid] = lists.split((start - base + tid * len) as u32);
        }
        thread::sync_threads();
        let (from, count) = ((*splits)[0] as usize, ((*splits)[1] - (*splits)[0]) as usize);
        let source = |at: usize| {
            if at < count { from + at } else { first_len + (start - base - from) + (at - count) }
        };
        places(len).for_each(|at| *tile.add(at) = *lists.start.add(source(at)));
        thread::sync_threads();
        let pair = Pair { start: tile, first_len: count as u32, second_len: (len - count) as u32 };
        put(tile, pair.merge((tid * RUN) as u32));
        places(len).for_each(|at| *output.add(start + at) = *tile.add(at));
    }
}
