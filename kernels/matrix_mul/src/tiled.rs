//! Step 2, the SDK's algorithm: a block copies square tiles of A and B to shared memory.
//!
//! Each number now comes from global memory once for 32 uses. But a multiply-add still needs two
//! loads, from shared memory, and that becomes the limit.

use crate::{Shape, Tile, element};
use cuda_std::{kernel, thread};
use support::{Real, Unroll, shared};

const SIDE: usize = 32;

/// One thread for each element.
pub const TILE: Tile = Tile { rows: SIDE, columns: SIDE, threads: SIDE * SIDE, shared_bytes: 0 };

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with [`TILE`].
// No `min_blocks`: a GeForce's multiprocessor holds only one block of this size. Where two fit, so
// that one computes while the other waits for its tiles, ptxas leaves them the registers anyway.
#[kernel(max_threads = TILE.threads)]
pub unsafe fn tiled(a: &[f32], b: &[f32], c: *mut f32, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { multiply(a, b, c, shape) }
}

#[inline(always)]
pub(crate) unsafe fn multiply<T: Real>(a: &[T], b: &[T], c: *mut T, shape: Shape) {
    let Shape { m, n, k } = shape;
    let (a_tile, b_tile) = (shared!([[T; SIDE]; SIDE]), shared!([[T; SIDE]; SIDE]));
    let (top, left) = TILE.origin(shape);
    let me = thread::thread_idx_x() as usize;
    let (y, x) = (me / SIDE, me % SIDE);

    let mut sum = T::default();
    for start in (0..k).step_by(SIDE) {
        // SAFETY: the sizes are the matrices', and each thread writes its own element of each tile.
        unsafe {
            (*a_tile)[y][x] = element(a, (m, k), top + y, start + x);
            (*b_tile)[y][x] = element(b, (k, n), start + y, left + x);
        }
        thread::sync_threads(); // the tiles are complete
        for i in (0..SIDE).unroll() {
            // SAFETY: nobody writes between the two barriers.
            sum += unsafe { (*a_tile)[y][i] * (*b_tile)[i][x] };
        }
        thread::sync_threads(); // everyone has read them, so they can be overwritten
    }
    if top + y < m && left + x < n {
        // SAFETY: the element is inside C, and is this thread's alone.
        unsafe { c.add((top + y) * n + left + x).write(sum) };
    }
}
