//! The second launch of a split K: adds up each element's partial dot products, always in one order.

use super::{Accumulator, Output};
use crate::{Algorithm, Global};
use cuda_std::thread;
use support::{Unroll, shared};

const THREADS: usize = 256;
const MAX_ITEMS: usize = 4;

/// With no splits, it only scales C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Splits<S> {
    /// For each batch and split, a dense row-major matrix.
    pub partials: Global<S>,
    pub c: Output<S>,
    pub rows: usize,
    pub columns: usize,
    pub count: usize,
}

/// `WAYS` threads share an element's splits, which suits a small C with many. With one way, a thread
/// takes several elements.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Combine<S, const WAYS: usize>(pub Splits<S>);

/// Each batch has a block for each tile of its elements.
impl<S: Accumulator, const WAYS: usize> Algorithm for Combine<S, WAYS> {
    const THREADS: usize = THREADS;
    const TILE: usize = if WAYS == 1 { MAX_ITEMS * THREADS } else { THREADS / WAYS };

    #[inline(always)]
    unsafe fn run(self) {
        let Splits { partials, c, rows, columns, count } = self.0;
        let (tid, across, len) =
            (thread::thread_idx_x() as usize % THREADS, THREADS / WAYS, rows * columns);
        let (block, tiles) = (thread::block_idx_x(), (len.div_ceil(Self::TILE) as u32).max(1));
        let (batch, way) = ((block / tiles) as usize, tid / across);
        let element =
            |item: usize| (block % tiles) as usize * Self::TILE + item * across + tid % across;

        let mut dots = [S::zeroed(); MAX_ITEMS];
        for turn in (0..(count + WAYS - 1 - way) / WAYS).unroll_by::<4>() {
            let matrix = partials.skip((batch * count + turn * WAYS + way) * len);
            for item in (0..Self::TILE / across).unroll() {
                // SAFETY: it is inside the matrix. One past the end repeats the last, and is never stored.
                dots[item] = dots[item].plus(unsafe { *matrix.at(element(item).min(len - 1)) });
            }
        }
        if WAYS > 1 {
            let shares = shared!([S; THREADS]).cast::<S>();
            // SAFETY: each thread writes its own, before the barrier.
            unsafe {
                *shares.add(tid) = dots[0];
                thread::sync_threads();
                let share = |way: usize| *shares.add(way * across + tid % across);
                dots[0] = (0..WAYS).unroll().map(share).fold(S::zeroed(), S::plus);
            }
        }

        for item in (0..Self::TILE / across).unroll() {
            if way == 0 && element(item) < len {
                let (row, column) =
                    (element(item) / columns.max(1), element(item) % columns.max(1));
                let to = c
                    .start
                    .at(batch * c.matrix_stride + row * c.row_stride + column * c.column_stride);
                let scaled = if count == 0 { dots[item] } else { c.alpha.times(dots[item]) };
                // SAFETY: it is inside C, and is this thread's alone.
                unsafe {
                    *to =
                        if c.beta == S::zeroed() { scaled } else { scaled.add_product(c.beta, *to) }
                };
            }
        }
    }
}
