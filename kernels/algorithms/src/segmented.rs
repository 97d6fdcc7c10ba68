//! Reductions and scans of many segments at once. A block takes a segment, so the host chooses the size
//! of the blocks from the segments' mean length.

use crate::{
    Algorithm, Global,
    monoid::{Monoid, Of},
    op::Operator,
};
use bytemuck::Pod;
use core::ops::Range;
use cuda_std::thread;
use support::Unroll;

const MAX_THREADS: usize = 512;
const ITEMS: usize = 4;

/// Where each segment starts, and then where the last one ends.
#[doc(hidden)]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Offsets {
    /// At least one. They are `u64`s if `are_wide`.
    pub offsets: Global<u32>,
    pub are_wide: bool,
}

impl Offsets {
    /// Calls `work` with the number and the range of each of this block's segments.
    #[inline(always)]
    unsafe fn for_each(self, len: usize, mut work: impl FnMut(usize, Range<usize>)) {
        // SAFETY: there is an offset for each segment, and one more.
        let offset = |at: usize| unsafe {
            match self.are_wide {
                true => *self.offsets.cast::<u64>().at(at) as usize,
                false => *self.offsets.at(at) as usize,
            }
        };
        let mut segment = thread::block_idx_x() as usize;
        while segment + 1 < self.offsets.len {
            let (start, end) = (offset(segment), offset(segment + 1));
            assert!(start <= end && end <= len, "offsets must not fall, or pass the input's end");
            work(segment, start..end);
            segment += thread::grid_dim_x() as usize;
        }
    }
}

/// Combines the `T`s of each segment with an [`Operator`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentedReduce<T, O: Operator<T>> {
    #[doc(hidden)]
    pub input: Global<T>,
    #[doc(hidden)]
    pub offsets: Offsets,
    /// One for each segment.
    #[doc(hidden)]
    pub output: Global<O::Output>,
    #[doc(hidden)]
    pub operator: O,
}

/// Any grid will do, and any smaller block of whole warps.
impl<T: Pod, O: Operator<T>> Algorithm for SegmentedReduce<T, O> {
    const THREADS: usize = MAX_THREADS;
    const TILE: usize = MAX_THREADS * ITEMS;
    const MIN_BLOCKS: usize = 2;

    #[inline(always)]
    unsafe fn run(self) {
        let (Self { input, output, .. }, monoid) = (self, Of::new(self.operator));
        // SAFETY: a range is inside the input, and the whole block has the same.
        unsafe {
            self.offsets.for_each(input.len, |segment, range| {
                let total = monoid.fold_block(range, |at| monoid.lift(*input.at(at), at));
                if thread::thread_idx_x() == 0 {
                    *output.at(segment) = total.0;
                }
            });
        }
    }
}

/// A [`Scan`](crate::Scan) that starts afresh in each segment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentedScan<T, O: Operator<T>> {
    #[doc(hidden)]
    pub input: Global<T>,
    #[doc(hidden)]
    pub offsets: Offsets,
    /// As long as the input.
    #[doc(hidden)]
    pub output: Global<O::Output>,
    #[doc(hidden)]
    pub is_inclusive: bool,
    #[doc(hidden)]
    pub operator: O,
}

/// Any grid will do, and any smaller block of whole warps.
impl<T: Pod, O: Operator<T>> Algorithm for SegmentedScan<T, O> {
    const THREADS: usize = MAX_THREADS;
    const TILE: usize = MAX_THREADS * ITEMS;
    const MIN_BLOCKS: usize = 2;

    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: a range is inside the input, and the whole block has the same.
        unsafe { self.offsets.for_each(self.input.len, |_, range| self.scan(range)) }
    }
}

impl<T: Pod, O: Operator<T>> SegmentedScan<T, O> {
    #[inline(always)]
    unsafe fn scan(self, Range { mut start, end }: Range<usize>) {
        let monoid = Of::new(self.operator);
        let mut before_tile = monoid.identity();
        while start < end {
            let first = start + thread::thread_idx_x() as usize * ITEMS;
            // `through[item]` combines this thread's elements up to that one.
            let mut through = [monoid.identity(); ITEMS];
            for item in (0..ITEMS).unroll() {
                if first + item < end {
                    // SAFETY: it is inside the input.
                    through[item] =
                        monoid.lift(unsafe { *self.input.at(first + item) }, first + item);
                }
            }
            for item in (1..ITEMS).unroll() {
                through[item] = monoid.combine(through[item - 1], through[item]);
            }
            // SAFETY: the whole block is here.
            let (in_tile, of_tile) = unsafe { monoid.scan_block(through[ITEMS - 1]) };
            let before_thread = monoid.combine(before_tile, in_tile);
            let mut before = before_thread;
            for item in (0..ITEMS).unroll() {
                let after = monoid.combine(before_thread, through[item]);
                if first + item < end {
                    let result = if self.is_inclusive { after.0 } else { before.0 };
                    // SAFETY: it is inside the output, and is this thread's alone.
                    unsafe { *self.output.at(first + item) = result };
                }
                before = after;
            }
            before_tile = monoid.combine(before_tile, of_tile);
            start += thread::block_dim_x() as usize * ITEMS;
        }
    }
}
