//! Step 4: larger patches, vectorised 16-byte accesses, and double buffering.
//!
//! The work moves through a pipeline in which each stage runs ahead of the next:
//!
//! ```text
//! global memory --Fetcher--> registers --> shared memory --Patch--> registers --> multiply-adds
//!                 a slab ahead            two slabs, in turn    one depth ahead
//! ```
//!
//! With two slabs in shared memory, one is filled while the other is read, and a slab costs one
//! barrier instead of two.

mod fetcher;
mod patch;
mod tiling;

pub use tiling::{Large, Medium, Small, Square, Tiling};

use crate::Shape;
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use fetcher::Fetcher;
use patch::Patch;
use support::{Real, Unroll};

/// Four neighbouring numbers: of `f32`s, the most that one instruction moves.
type Quad<N> = [N; 4];

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with `T::TILE`. `ALIGNED` needs [`rows_are_aligned`].
#[kernel(
    max_threads = T::TILE.threads,
    min_blocks = T::BLOCKS,
    instances(
        <Small, true>, <Medium, true>, <Large, true>,
        <Small, false>, <Medium, false>, <Large, false>,
    )
)]
pub unsafe fn tuned<T: Tiling, const ALIGNED: bool>(
    a: &[f32],
    b: &[f32],
    c: *mut f32,
    shape: Shape,
) {
    // SAFETY: as the caller promises.
    unsafe { multiply::<f32, T, ALIGNED>(a, b, c, shape) }
}

#[inline(always)]
pub(crate) unsafe fn multiply<N: Real, T: Tiling, const ALIGNED: bool>(
    a: &[N],
    b: &[N],
    c: *mut N,
    shape: Shape,
) {
    let shared = dynamic_shared_mem::<N>();
    let slab = |number: u32| shared.wrapping_add(number as usize % 2 * T::SLAB_FLOATS);
    let last = ((shape.k - 1) / T::DEPTH) as u32;
    let mut fetcher = Fetcher::<N, T, ALIGNED>::new(a, b, shape);
    let mut patch = Patch::<N, T>::new();

    // SAFETY: the fetches add up to `k`. A slab is read only after the barrier that follows its
    // store, and is stored to again only after the next one. The patch is in this block's tile.
    unsafe {
        // The short slab goes first, so that the loop has no edge to look out for.
        let first_depth = shape.k - last as usize * T::DEPTH;
        fetcher.fetch(first_depth);
        fetcher.advance(first_depth);
        for number in (0..last + 1).unroll_by::<1>() {
            fetcher.store(slab(number));
            thread::sync_threads();
            if number < last {
                fetcher.fetch(T::DEPTH);
            }
            fetcher.advance(T::DEPTH);
            patch.multiply(slab(number));
        }
        patch.finish::<ALIGNED>(c, shape);
    }
}

/// Whether every row of all three matrices starts at a multiple of 16 bytes.
pub fn rows_are_aligned(shape: Shape) -> bool {
    shape.k.is_multiple_of(4) && shape.n.is_multiple_of(4)
}
