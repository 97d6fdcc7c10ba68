//! Step 3, register tiling: each thread computes a 4 by 4 patch of C, in 16 accumulators.
//!
//! Four numbers of A and four of B now feed sixteen multiply-adds. What is left to gain is the time
//! that a block spends waiting for its next slab of A and B.

use crate::{Shape, Tile, element};
use cuda_std::{kernel, thread};
use support::{Real, Unroll, shared};

const SIDE: usize = 64;
const PATCH: usize = 4;
const PATCHES_ACROSS: usize = SIDE / PATCH;
/// How much of the dot products one slab covers.
const DEPTH: usize = 16;

/// One thread for each patch.
pub const TILE: Tile =
    Tile { rows: SIDE, columns: SIDE, threads: PATCHES_ACROSS * PATCHES_ACROSS, shared_bytes: 0 };

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with [`TILE`].
#[kernel(max_threads = TILE.threads)]
pub unsafe fn register_tiles(a: &[f32], b: &[f32], c: *mut f32, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { multiply(a, b, c, shape) }
}

#[inline(always)]
pub(crate) unsafe fn multiply<T: Real>(a: &[T], b: &[T], c: *mut T, shape: Shape) {
    let Shape { m, n, k } = shape;
    let (a_slab, b_slab) = (shared!([[T; DEPTH]; SIDE]), shared!([[T; SIDE]; DEPTH]));
    let (top, left) = TILE.origin(shape);
    let tid = thread::thread_idx_x() as usize;
    let (y, x) = (tid / PATCHES_ACROSS * PATCH, tid % PATCHES_ACROSS * PATCH);

    // The loops over these accumulators are unrolled: an index that is not a constant would move
    // them from registers to local memory.
    let mut sums = [[T::default(); PATCH]; PATCH];
    for start in (0..k).step_by(DEPTH) {
        // A slab has more elements than the block has threads, so each copies several.
        for turn in (0..SIDE * DEPTH / TILE.threads).unroll() {
            let at = turn * TILE.threads + tid;
            let ((row, a_depth), (b_depth, column)) =
                ((at / DEPTH, at % DEPTH), (at / SIDE, at % SIDE));
            // SAFETY: the sizes are the matrices', and no two threads have the same `at`.
            unsafe {
                (*a_slab)[row][a_depth] = element(a, (m, k), top + row, start + a_depth);
                (*b_slab)[b_depth][column] = element(b, (k, n), start + b_depth, left + column);
            }
        }
        thread::sync_threads();
        for depth in (0..DEPTH).unroll() {
            for i in (0..PATCH).unroll() {
                for j in (0..PATCH).unroll() {
                    // SAFETY: nobody writes between the two barriers.
                    sums[i][j] += unsafe { (*a_slab)[y + i][depth] * (*b_slab)[depth][x + j] };
                }
            }
        }
        thread::sync_threads();
    }

    for i in (0..PATCH).unroll() {
        for j in (0..PATCH).unroll() {
            let (row, column) = (top + y + i, left + x + j);
            if row < m && column < n {
                // SAFETY: the element is inside C, and is this thread's alone.
                unsafe { c.add(row * n + column).write(sums[i][j]) };
            }
        }
    }
}
