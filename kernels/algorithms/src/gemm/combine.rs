//! The second launch of a split K: adds up each element's partial dot products, always in one order.

use super::{Accumulator, Output};
use crate::{Algorithm, Global};
use cuda_std::thread;
use support::{Unroll, shared, warp};

/// A block takes 32 neighbouring elements, and its warps share out the splits.
const WARPS: usize = 8;

/// With no splits, it only scales C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Combine<S> {
    /// For each batch and split, a dense row-major matrix.
    pub partials: Global<S>,
    pub c: Output<S>,
    pub rows: usize,
    pub columns: usize,
    pub splits: usize,
}

/// Each batch has a block for each tile of its elements.
impl<S: Accumulator> Algorithm for Combine<S> {
    const THREADS: usize = 32 * WARPS;
    const TILE: usize = 32;

    #[inline(always)]
    unsafe fn run(self) {
        let (c, len) = (self.c, self.rows * self.columns);
        let (warp, lane) = (warp::index() as usize % WARPS, warp::lane() as usize);
        let (block, tiles) = (thread::block_idx_x(), (len.div_ceil(32) as u32).max(1));
        let (batch, element) = ((block / tiles) as usize, (block % tiles) as usize * 32 + lane);
        let of_warps = shared!([[S; 32]; WARPS]);

        // SAFETY: the element is inside its matrices, and a barrier follows the writes of the shares.
        unsafe {
            let mut sum = S::zeroed();
            if element < len {
                for turn in (0..(self.splits + WARPS - 1 - warp) / WARPS).unroll_by::<4>() {
                    let matrix = batch * self.splits + turn * WARPS + warp;
                    sum = sum.plus(*self.partials.at(matrix * len + element));
                }
            }
            (*of_warps)[warp][lane] = sum;
            thread::sync_threads();
            if warp == 0 && element < len {
                let dot = (0..WARPS)
                    .unroll()
                    .fold(S::zeroed(), |sum, it| sum.plus((*of_warps)[it][lane]));
                let (row, column) = (element / self.columns.max(1), element % self.columns.max(1));
                let to = c
                    .start
                    .at(batch * c.matrix_stride + row * c.row_stride + column * c.column_stride);
                let scaled = if self.splits == 0 { dot } else { c.alpha.times(dot) };
                *to = if c.beta == S::zeroed() { scaled } else { scaled.add_product(c.beta, *to) };
            }
        }
    }
}
