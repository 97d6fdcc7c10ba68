//! What a consumer warp does with a slab, for each type.

use crate::{ROWS, ring::Slab};
use support::{
    Unroll, array_from_fn,
    hopper::{self, ROW_BYTES, WGMMA_COLUMNS, WGMMA_ROWS},
    mma::{self, Element, Fp8, Sum, Tf32, bf16, f16},
    warp,
};

/// A type that the Hopper step multiplies, and the patch of a tile that each of its 8 warps computes.
pub trait Patch: Element {
    /// The columns of a block's tile.
    const COLUMNS: usize;
    /// How many fragments of 16 x 8 accumulators a patch has, down and across.
    const FRAGMENTS: (usize, usize);
    /// A thread's share of those fragments, row by row.
    type Sums: AsRef<[[Self::Sum; 4]]>;
    /// The accumulators at the start of a tile.
    const ZEROS: Self::Sums;

    /// Adds a slab's share to the accumulators.
    ///
    /// # Safety
    /// The whole warpgroup must make this call, and nobody may be writing the slab.
    unsafe fn multiply(sums: &mut Self::Sums, slab: Slab, warp: usize);

    /// The corner of a warp's patch, within the tile.
    #[inline(always)]
    fn corner(warp: usize) -> (usize, usize) {
        let (height, width) = (Self::FRAGMENTS.0 * mma::ROWS, Self::FRAGMENTS.1 * mma::COLUMNS);
        (warp / (Self::COLUMNS / width) * height, warp % (Self::COLUMNS / width) * width)
    }

    /// Writes the accumulators that lie inside C, for the tile that starts at `top` and `left`.
    ///
    /// # Safety
    /// `c` must have that `size`, with rows of an even length.
    #[inline(always)]
    unsafe fn store(
        sums: &Self::Sums,
        c: *mut Self::Sum,
        size: (usize, usize),
        (top, left): (usize, usize),
        warp: usize,
    ) {
        let ((row, column), (down, across)) = (Self::corner(warp), Self::FRAGMENTS);
        for i in (0..down * across).unroll() {
            let corner =
                (top + row + i / across * mma::ROWS, left + column + i % across * mma::COLUMNS);
            // SAFETY: as the caller promises, and these elements are this warp's alone.
            unsafe { mma::store(c, size, corner, sums.as_ref()[i]) };
        }
    }
}

/// `wgmma` reads the slab by itself, and leaves each warp with 16 rows of the whole tile.
macro_rules! by_warpgroup {
    ($($ty:ty)*) => {$(
        impl Patch for $ty {
            const COLUMNS: usize = WGMMA_COLUMNS;
            const FRAGMENTS: (usize, usize) = (1, 32);
            type Sums = [[Sum<Self>; 4]; 32];
            const ZEROS: Self::Sums = [[0 as Sum<Self>; 4]; 32];

            #[inline(always)]
            unsafe fn multiply(sums: &mut Self::Sums, (_, slab): Slab, warp: usize) {
                let (a, b) = (slab + warp / 4 * WGMMA_ROWS * ROW_BYTES, slab + ROWS * ROW_BYTES);
                // SAFETY: as the caller promises.
                unsafe { hopper::multiply_slab::<Self>(sums, a, b) }
            }
        }
    )*};
}

by_warpgroup!(f16 bf16 Tf32 Fp8 i8);

/// There is no `wgmma` for `f64`, but Hopper has a larger `mma.sync`.
impl Patch for f64 {
    const COLUMNS: usize = 128;
    const FRAGMENTS: (usize, usize) = (2, 8);
    type Sums = [[f64; 4]; 16];
    const ZEROS: Self::Sums = [[0.0; 4]; 16];

    #[inline(always)]
    unsafe fn multiply(sums: &mut Self::Sums, (slab, _): Slab, warp: usize) {
        let ((row, column), lane) = (Self::corner(warp), warp::lane() as usize);
        for step in (0..2).unroll() {
            // A dot product can take its terms in any order, if A and B agree. In this order, the
            // TMA's swizzle leaves no bank conflicts.
            let read = |first: usize, line: usize, half: usize| {
                let chunk = (lane % 4 / 2 * 4 + step * 2 + half) ^ (lane / 4);
                let of_lane = (first + lane / 4) * ROW_BYTES + chunk * 16 + lane % 2 * 8;
                // SAFETY: the 8 lines from `first + line` are inside the slab.
                unsafe { slab.add(of_lane).add(line * ROW_BYTES).cast::<f64>().read() }
            };
            let a: [_; 2] =
                array_from_fn(|i| array_from_fn(|at| read(row, i * 16 + at % 2 * 8, at / 2)));
            for j in (0..8).unroll() {
                let b = array_from_fn(|half| read(ROWS + column, j * mma::COLUMNS, half));
                for i in (0..2).unroll() {
                    // SAFETY: the whole warp is here.
                    unsafe { hopper::mma_f64(&mut sums[i * 8 + j], a[i], b) };
                }
            }
        }
        // The slab is given back next, and without this the TMA could overtake reads that are still queued.
        hopper::stack::fence_shared();
    }
}
