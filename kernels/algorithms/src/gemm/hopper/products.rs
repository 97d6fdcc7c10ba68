//! What a consumer warp does with a slab, for each type.

use super::{Tiling, ring::Place};
use crate::gemm::Element;
use support::{
    Unroll,
    hopper::{self, ROW_BYTES, WGMMA_ROWS, warpgroup},
    memory::load_vector,
    mma::{self, Fp8, Tf32, bf16, f16},
    warp,
};

/// A lane's share of a patch's fragments of 16 x 8, row by row, as in [`support::mma`].
pub type Accumulators<S> = [[S; 4]; 32];

/// How many fragments a warp's patch has, down and across.
pub const fn fragments<S: Tiling>() -> (usize, usize) {
    (S::SIZE.0 / S::WARPS.0 / mma::ROWS, S::SIZE.1 / S::WARPS.1 / mma::COLUMNS)
}

/// Where a consumer's patch is in the tile.
#[inline(always)]
pub fn corner<S: Tiling>(consumer: usize) -> (usize, usize) {
    (
        consumer / S::WARPS.1 * (S::SIZE.0 / S::WARPS.0),
        consumer % S::WARPS.1 * (S::SIZE.1 / S::WARPS.1),
    )
}

/// A type that Hopper's tensor cores multiply.
pub trait Factor: Element {
    /// Whether a multiplication goes on in the background, until [`warpgroup::wait`].
    const IS_ASYNCHRONOUS: bool;

    /// Adds a slab's share, from its `parts` of A and of B.
    ///
    /// # Safety
    /// The whole warpgroup must make this call, and nobody may write the slab until it is done.
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<Self::Sum>,
        parts: [Place; 2],
        consumer: usize,
    );
}

macro_rules! by_warpgroup {
    ($($ty:ty),*) => {$(
        impl Factor for $ty {
            const IS_ASYNCHRONOUS: bool = <$ty as hopper::Factor>::IS_ASYNCHRONOUS;

            #[inline(always)]
            unsafe fn multiply<S: Tiling>(accumulators: &mut Accumulators<Self::Sum>, [a, b]: [Place; 2], consumer: usize) {
                let rows = a.1 + consumer / 4 * WGMMA_ROWS * ROW_BYTES;
                // SAFETY: as the caller promises.
                unsafe { warpgroup::start::<Self>(accumulators, S::SIZE.1, rows, b.1) }
            }
        }
    )*};
}

by_warpgroup!(f16, bf16, Tf32, Fp8, i8);

/// There is no `wgmma` for `f64`, but Hopper has a larger `mma.sync`.
impl Factor for f64 {
    const IS_ASYNCHRONOUS: bool = false;

    #[inline(always)]
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<f64>,
        [of_a, of_b]: [Place; 2],
        consumer: usize,
    ) {
        let ((row, column), (down, across)) = (corner::<S>(consumer), fragments::<S>());
        let lane = warp::lane() as usize;
        for step in (0..2).unroll() {
            // A dot product can take its terms in any order, if A and B agree. In this order a lane's two
            // are neighbours, and the swizzle leaves no bank conflicts.
            let read = |part: Place, first: usize, line: usize| -> [f64; 2] {
                let of_lane =
                    (first + lane / 4) * ROW_BYTES + ((lane % 4 * 2 + step) ^ (lane / 4)) * 16;
                // SAFETY: the 8 lines from `first + line` are inside the slab.
                unsafe { load_vector(part.0.add(of_lane).add(line * ROW_BYTES).cast()) }
            };
            let mut a = [[0.0; 4]; 2];
            for i in (0..down).unroll() {
                let (upper, lower) =
                    (read(of_a, row, i * mma::ROWS), read(of_a, row, i * mma::ROWS + 8));
                a[i] = [upper[0], lower[0], upper[1], lower[1]];
            }
            for j in (0..across).unroll() {
                let b = read(of_b, column, j * mma::COLUMNS);
                for i in (0..down).unroll() {
                    // SAFETY: the whole warp is here.
                    unsafe { hopper::mma_f64(&mut accumulators[i * across + j], a[i], b) };
                }
            }
        }
        // The slab is given back next, and without this the TMA could overtake reads that are still queued.
        hopper::stack::fence_shared();
    }
}
