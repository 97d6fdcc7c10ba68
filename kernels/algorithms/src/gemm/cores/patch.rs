//! One thread's accumulators: 4 by 4 squares that interleave with those of its warp, which stands in 4 rows of
//! 8, so that the warp's 16-byte reads have no bank conflicts.

use super::Tiling;
use crate::gemm::{
    Accumulator, Element,
    problem::{Places, Share},
};
use core::marker::PhantomData;
use support::{Unroll, memory::load_array, warp};

const LANES: (usize, usize) = (4, 8);
/// The most squares that a patch has, down and across.
const SQUARES: (usize, usize) = (2, 4);

pub struct Patch<N, S> {
    /// Row by row, in quads.
    accumulators: [[[N; 4]; SQUARES.1]; 4 * SQUARES.0],
    /// What has been read of A and of B, but not yet multiplied.
    pending: [[[N; 4]; SQUARES.1]; 2],
    tiling: PhantomData<S>,
}

impl<N: Accumulator, S: Tiling> Patch<N, S> {
    const ACROSS: usize = S::PATCH.1 / 4;

    #[inline(always)]
    pub fn new() -> Self {
        Self { accumulators: Default::default(), pending: Default::default(), tiling: PhantomData }
    }

    /// Where the first square is in the tile. In this zigzag neighbouring lanes share their addresses, in
    /// A or in B, which shared memory serves in half the time.
    #[inline(always)]
    fn corner() -> (usize, usize) {
        let (warp, lane) = (warp::index() as usize % (S::THREADS / 32), warp::lane() as usize);
        let (height, width) = (LANES.0 * S::PATCH.0, LANES.1 * S::PATCH.1);
        let (down, across) = (warp / (S::SIZE.1 / width), warp % (S::SIZE.1 / width));
        (down * height + (lane / 16 * 2 + lane % 2) * 4, across * width + lane / 2 % LANES.1 * 4)
    }

    /// Adds a slab's share. The arithmetic runs one depth behind the reads, and so hides their latency.
    ///
    /// # Safety
    /// `slab` must be a slab that nobody is writing.
    #[inline(always)]
    pub unsafe fn multiply(&mut self, slab: *const N) {
        let (a, b) =
            (slab.wrapping_add(Self::corner().0), slab.wrapping_add(S::B_START + Self::corner().1));
        for depth in (0..S::DEPTH).unroll() {
            let mut next = [[[N::default(); 4]; SQUARES.1]; 2];
            // SAFETY: each quad is inside the slab, at a multiple of 4.
            unsafe {
                for square in (0..S::PATCH.0 / 4).unroll() {
                    next[0][square] =
                        load_array(a.add(depth * S::STRIDES.0 + square * 4 * LANES.0));
                }
                for square in (0..Self::ACROSS).unroll() {
                    next[1][square] =
                        load_array(b.add(depth * S::STRIDES.1 + square * 4 * LANES.1));
                }
            }
            self.add_pending();
            self.pending = next;
        }
    }

    /// It goes back and forth, so that each multiply-add can reuse an operand of the one before.
    #[inline(always)]
    fn add_pending(&mut self) {
        let [a, b] = &self.pending;
        for i in (0..S::PATCH.0).unroll() {
            for step in (0..S::PATCH.1).unroll() {
                let j = if i % 2 == 0 { step } else { S::PATCH.1 - 1 - step };
                let sum = &mut self.accumulators[i][j / 4][j % 4];
                *sum = sum.add_product(a[i / 4][i % 4], b[j / 4][j % 4]);
            }
        }
    }

    /// # Safety
    /// `share` must be this block's.
    #[inline(always)]
    pub unsafe fn finish<T: Element<Sum = N>>(mut self, share: &Share<T>) {
        self.add_pending();
        let places = Places {
            corner: Self::corner(),
            count: (S::PATCH.0, Self::ACROSS),
            row_groups: (4, 4 * LANES.0),
            run_stride: 4 * LANES.1,
        };
        // SAFETY: no two threads have the same squares.
        unsafe { share.store(places, self.accumulators) }
    }
}
