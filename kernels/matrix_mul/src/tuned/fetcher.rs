//! One thread's share of copying slabs of A and B to shared memory.

use super::{Quad, Tiling};
use crate::Shape;
use core::{array, marker::PhantomData};
use cuda_std::thread;
use support::{
    Real, Unroll,
    memory::{load_array, store_array},
};

/// The most quads of one matrix that any tiling gives a thread.
const MAX_QUADS: usize = 4;

pub struct Fetcher<N, T, const ALIGNED: bool> {
    /// Where each of this thread's quads is in the next slab.
    a_sources: [*const N; MAX_QUADS],
    b_sources: [*const N; MAX_QUADS],
    /// How many columns B has from this thread's on.
    b_columns_left: usize,
    n: usize,
    /// The quads on their way to shared memory.
    a_quads: [Quad<N>; MAX_QUADS],
    b_quads: [Quad<N>; MAX_QUADS],
    tiling: PhantomData<T>,
}

impl<N: Real, T: Tiling, const ALIGNED: bool> Fetcher<N, T, ALIGNED> {
    const A_QUADS: usize = T::TILE.rows * T::DEPTH / 4 / T::TILE.threads;
    const B_QUADS: usize = T::TILE.columns * T::DEPTH / 4 / T::TILE.threads;

    /// The row and depth of a quad of A. Two threads read 32 bytes of a row: one memory sector.
    #[inline(always)]
    fn a_place(quad: usize) -> (usize, usize) {
        let at = quad * T::TILE.threads + thread::thread_idx_x() as usize;
        (at / 2 % T::TILE.rows, at / 2 / T::TILE.rows * 8 + at % 2 * 4)
    }

    /// The depth and column of a quad of B. All of a thread's quads have the same column.
    #[inline(always)]
    fn b_place(quad: usize) -> (usize, usize) {
        let (tid, across) = (thread::thread_idx_x() as usize, T::TILE.columns / 4);
        (quad * (T::TILE.threads / across) + tid / across, tid % across * 4)
    }

    #[inline(always)]
    pub fn new(a: &[N], b: &[N], shape: Shape) -> Self {
        // Where the tile overhangs, it reads the last row or column again instead of testing each
        // load. That affects only accumulators that are never stored.
        let (top, left) = T::TILE.origin(shape);
        let column = (left + Self::b_place(0).1).min(shape.n - if ALIGNED { 4 } else { 1 });
        Self {
            a_sources: array::from_fn(|quad| {
                let (row, depth) = Self::a_place(quad);
                a.as_ptr().wrapping_add((top + row).min(shape.m - 1) * shape.k + depth)
            }),
            b_sources: array::from_fn(|quad| {
                b.as_ptr().wrapping_add(Self::b_place(quad).0 * shape.n + column)
            }),
            b_columns_left: shape.n - column,
            n: shape.n,
            a_quads: Default::default(),
            b_quads: Default::default(),
            tiling: PhantomData,
        }
    }

    /// Starts to load the next `depth` columns of A and rows of B. The rest of the slab is zeros.
    ///
    /// # Safety
    /// The matrices must have that many left.
    #[inline(always)]
    pub unsafe fn fetch(&mut self, depth: usize) {
        let is_whole = depth == T::DEPTH;
        for quad in (0..Self::A_QUADS).unroll() {
            let valid = if is_whole { 4 } else { depth.saturating_sub(Self::a_place(quad).1) };
            // SAFETY: `valid` stops at the end of the slab.
            self.a_quads[quad] = unsafe { Self::load(self.a_sources[quad], valid) };
        }
        for quad in (0..Self::B_QUADS).unroll() {
            let columns = if ALIGNED { 4 } else { self.b_columns_left };
            let valid = if is_whole || Self::b_place(quad).0 < depth { columns } else { 0 };
            // SAFETY: `valid` stops at the end of the slab and at the end of the row.
            self.b_quads[quad] = unsafe { Self::load(self.b_sources[quad], valid) };
        }
    }

    /// Moves on by `depth` columns of A and rows of B.
    #[inline(always)]
    pub fn advance(&mut self, depth: usize) {
        self.a_sources = self.a_sources.map(|source| source.wrapping_add(depth));
        self.b_sources = self.b_sources.map(|source| source.wrapping_add(depth * self.n));
    }

    /// A quad of which only the first `valid` numbers exist. If `ALIGNED`, that is none or all.
    #[inline(always)]
    unsafe fn load(source: *const N, valid: usize) -> Quad<N> {
        // SAFETY: the caller vouches for `valid` numbers.
        unsafe {
            if ALIGNED && valid > 0 {
                load_array(source)
            } else {
                array::from_fn(|i| if i < valid { *source.add(i) } else { N::default() })
            }
        }
    }

    /// Puts what was fetched in its place.
    ///
    /// # Safety
    /// `slab` must be a slab in shared memory that nobody is reading.
    #[inline(always)]
    pub unsafe fn store(&self, slab: *mut N) {
        for quad in (0..Self::A_QUADS).unroll() {
            let (row, depth) = Self::a_place(quad);
            for i in (0..4).unroll() {
                // SAFETY: the place is inside the slab, and is this thread's alone.
                unsafe { *slab.add((depth + i) * T::A_STRIDE + row) = self.a_quads[quad][i] };
            }
        }
        for quad in (0..Self::B_QUADS).unroll() {
            let (depth, column) = Self::b_place(quad);
            let at = T::B_START + depth * T::TILE.columns + column;
            // SAFETY: as above, and every term of `at` is a multiple of 4.
            unsafe { store_array(slab.add(at), self.b_quads[quad]) };
        }
    }
}
