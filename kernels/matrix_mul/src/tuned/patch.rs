//! One thread's part of C.
//!
//! A warp's threads stand in 4 rows of 8. A patch is not one rectangle: it is made of 4 by 4
//! squares that interleave with the other threads', so that the warp's 16-byte reads have no bank
//! conflicts.

use super::{Quad, Tiling, tiling::LONGEST_PATCH};
use crate::Shape;
use core::marker::PhantomData;
use cuda_std::thread;
use support::{
    Real, Unroll, fma,
    memory::{load_array, store_array},
};

const LANE_ROWS: usize = 4;
const LANE_COLUMNS: usize = 8;
const SQUARES: usize = LONGEST_PATCH / 4;

/// The numbers of A and of B that a patch needs at one depth.
#[derive(Default)]
struct Factors<N> {
    a: [Quad<N>; SQUARES],
    b: [Quad<N>; SQUARES],
}

pub struct Patch<N, T> {
    /// The corner of the first square, within the block's tile.
    row: usize,
    column: usize,
    sums: [[Quad<N>; SQUARES]; LONGEST_PATCH],
    /// Read, but not yet multiplied.
    pending: Factors<N>,
    tiling: PhantomData<T>,
}

impl<N: Real, T: Tiling> Patch<N, T> {
    #[inline(always)]
    pub fn new() -> Self {
        let tid = thread::thread_idx_x() as usize;
        let (warp, lane) = (tid / 32, tid % 32);
        let (warp_rows, warp_columns) = (LANE_ROWS * T::PATCH.0, LANE_COLUMNS * T::PATCH.1);
        let warps_across = T::TILE.columns / warp_columns;
        // Shared memory serves a 16-byte read in half the time if neighbouring lanes share addresses.
        // In this zigzag they do, for both matrices.
        let (lane_row, lane_column) = (lane / 16 * 2 + lane % 2, lane / 2 % LANE_COLUMNS);
        Self {
            row: warp / warps_across * warp_rows + lane_row * 4,
            column: warp % warps_across * warp_columns + lane_column * 4,
            sums: [[[N::default(); 4]; SQUARES]; LONGEST_PATCH],
            pending: Factors::default(),
            tiling: PhantomData,
        }
    }

    /// Where the patch's row `i` is in the tile.
    #[inline(always)]
    fn tile_row(&self, i: usize) -> usize {
        self.row + i / 4 * (LANE_ROWS * 4) + i % 4
    }

    /// Where the patch's column of squares `square` starts in the tile.
    #[inline(always)]
    fn tile_column(&self, square: usize) -> usize {
        self.column + square * (LANE_COLUMNS * 4)
    }

    /// Adds a slab's share to the accumulators. The arithmetic runs one depth behind the reads, so
    /// that it hides their latency, even that of the first read after a barrier.
    ///
    /// # Safety
    /// `slab` must be a slab in shared memory that nobody is writing.
    #[inline(always)]
    pub unsafe fn multiply(&mut self, slab: *const N) {
        for depth in (0..T::DEPTH).unroll() {
            // SAFETY: as the caller promises.
            let next = unsafe { self.read(slab, depth) };
            self.add_pending();
            self.pending = next;
        }
    }

    #[inline(always)]
    unsafe fn read(&self, slab: *const N, depth: usize) -> Factors<N> {
        let mut factors = Factors::default();
        for square in (0..T::PATCH.0 / 4).unroll() {
            let at = depth * T::A_STRIDE + self.tile_row(square * 4);
            // SAFETY: `at` is inside the slab, and a multiple of 4.
            factors.a[square] = unsafe { load_array(slab.add(at)) };
        }
        for square in (0..T::PATCH.1 / 4).unroll() {
            let at = T::B_START + depth * T::TILE.columns + self.tile_column(square);
            // SAFETY: as above.
            factors.b[square] = unsafe { load_array(slab.add(at)) };
        }
        factors
    }

    /// Adds the outer product of the pending factors.
    #[inline(always)]
    fn add_pending(&mut self) {
        let Factors { a, b } = &self.pending;
        for i in (0..T::PATCH.0).unroll() {
            for step in (0..T::PATCH.1).unroll() {
                // Back and forth, so that each multiply-add has a factor in common with the one
                // before. The GPU then reuses that operand and saves a read of the register file.
                let j = if i % 2 == 0 { step } else { T::PATCH.1 - 1 - step };
                let sum = &mut self.sums[i][j / 4][j % 4];
                *sum = fma(a[i / 4][i % 4], b[j / 4][j % 4], *sum);
            }
        }
    }

    /// Completes the accumulators, and writes those that lie inside C.
    ///
    /// # Safety
    /// `c` must have the size that `shape` gives, and aligned rows if `ALIGNED`.
    #[inline(always)]
    pub unsafe fn finish<const ALIGNED: bool>(mut self, c: *mut N, shape: Shape) {
        self.add_pending();
        let (top, left) = T::TILE.origin(shape);
        for i in (0..T::PATCH.0).unroll() {
            for square in (0..T::PATCH.1 / 4).unroll() {
                let (row, column) = (top + self.tile_row(i), left + self.tile_column(square));
                let (quad, to) = (self.sums[i][square], c.wrapping_add(row * shape.n + column));
                let is_inside = |j: usize| row < shape.m && column + j < shape.n;
                if !ALIGNED {
                    for j in (0..4).unroll() {
                        if is_inside(j) {
                            // SAFETY: the element is inside C, and is this thread's alone.
                            unsafe { to.add(j).write(quad[j]) };
                        }
                    }
                } else if is_inside(0) {
                    // SAFETY: as above; an aligned quad is all inside or all outside.
                    unsafe { store_array(to, quad) };
                }
            }
        }
    }
}
