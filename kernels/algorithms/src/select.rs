//! Stream compaction in one pass. A tile [looks back](crate::look_back) for how many elements are kept
//! before it, and a ballot gives each lane its place in a row, so the stores are coalesced.

use crate::{
    Algorithm, Global, Statuses, how_many,
    monoid::{Of, Words},
    op::{Predicate, Sum},
};
use bytemuck::Pod;
use cuda_std::thread;
use support::{Unroll, warp};

const WARPS: usize = 8;
/// A thread remembers in one word which of its elements it keeps.
const MAX_ROWS: usize = 24;

/// Keeps the `T`s that a [`Predicate`] accepts, in their order.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Select<T, P> {
    #[doc(hidden)]
    pub input: Global<T>,
    /// What does not fit is counted, but not written.
    #[doc(hidden)]
    pub output: Global<T>,
    #[doc(hidden)]
    pub count: Global<u64>,
    /// For `u64`s.
    #[doc(hidden)]
    pub statuses: Statuses,
    #[doc(hidden)]
    pub predicate: P,
}

impl<T, P> Select<T, P> {
    const ROWS: usize = how_many(size_of::<T>(), 4 * MAX_ROWS, MAX_ROWS);
}

/// There is a block for each tile, and at least one.
impl<T: Pod, P: Predicate<T>> Algorithm for Select<T, P> {
    const THREADS: usize = 32 * WARPS;
    const TILE: usize = Self::THREADS * Self::ROWS;
    const MIN_BLOCKS: usize = 4;

    #[inline(always)]
    unsafe fn run(self) {
        let (Self { input, output, .. }, lane) = (self, warp::lane());
        // SAFETY: the whole block is here.
        let tile = unsafe { self.statuses.take_tile() };
        let start = tile * Self::TILE + warp::index() as usize * Self::ROWS * 32 + lane as usize;
        // SAFETY: the input is readable.
        let (elements, kept) = unsafe { test_rows(input, start, (Self::ROWS, 32), self.predicate) };

        // SAFETY: the whole block is here.
        let before = unsafe {
            let of_warp = Words(u64::from(warp::sum(kept.count_ones())));
            self.statuses.before_warp::<_, WARPS>(Of::<u64, _>::new(Sum), tile, of_warp).0 as usize
        };
        let (to, room, mut written) = (output.at(before), output.left(before, Self::TILE), 0);
        for row in (0..Self::ROWS).unroll() {
            let is_kept = kept & 1 << row != 0;
            let lanes = warp::ballot(is_kept);
            let place = written + (lanes & ((1 << lane) - 1)).count_ones();
            if is_kept && place < room {
                // SAFETY: it is inside the output, and each kept element has a place of its own.
                unsafe { *to.add(place as usize) = elements[row] };
            }
            written += lanes.count_ones();
        }
        let is_last_tile = tile == thread::grid_dim_x() as usize - 1;
        if is_last_tile && thread::thread_idx_x() as usize == Self::THREADS - 1 {
            // SAFETY: one thread of the grid writes it.
            unsafe { *self.count.at(0) = before as u64 + u64::from(written) };
        }
    }
}

/// Reads `rows` elements, `stride` apart. Returns them, and a bit for each that the `predicate` accepts.
/// Those past the input's end have none.
///
/// # Safety
/// The input must be readable.
#[inline(always)]
pub unsafe fn test_rows<T: Pod>(
    input: Global<T>,
    first: usize,
    (rows, stride): (usize, usize),
    predicate: impl Predicate<T>,
) -> ([T; MAX_ROWS], u32) {
    let left = input.left(first, rows * stride);
    let (mut elements, mut accepted) = ([T::zeroed(); MAX_ROWS], 0);
    if left == 0 {
        return (elements, 0);
    }
    let is_inside = |row: usize| ((row * stride) as u32) < left;
    for row in (0..rows).unroll() {
        if is_inside(row) {
            // SAFETY: as the caller promises.
            elements[row] = unsafe { *input.at(first + row * stride) };
        }
    }
    // A row past the end repeats the first, so that the predicate sees only real elements, and the
    // tests need no branches.
    if !is_inside(rows - 1) {
        for row in (1..rows).unroll() {
            elements[row] = if is_inside(row) { elements[row] } else { elements[0] };
        }
    }
    for row in (0..rows).unroll() {
        accepted |= u32::from(predicate.test(elements[row])) << row;
    }
    (elements, accepted & ((1 << left.div_ceil(stride as u32)) - 1))
}
