//! Step 1: each thread computes one element of C, straight from global memory.
//!
//! Every multiply-add needs two loads, so the arithmetic units mostly wait.

use crate::{Shape, Tile};
use cuda_std::{kernel, thread};
use support::Real;

/// A warp takes 32 neighbouring columns, so that its loads from B are one contiguous access.
pub const TILE: Tile = Tile { rows: 8, columns: 32, threads: 256, shared_bytes: 0 };

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with [`TILE`].
#[kernel]
pub unsafe fn naive(a: &[f32], b: &[f32], c: *mut f32, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { multiply(a, b, c, shape) }
}

#[inline(always)]
pub(crate) unsafe fn multiply<T: Real>(a: &[T], b: &[T], c: *mut T, shape: Shape) {
    let Shape { m, n, k } = shape;
    let (top, left) = TILE.origin(shape);
    let me = thread::thread_idx_x() as usize;
    let (row, column) = (top + me / TILE.columns, left + me % TILE.columns);
    if row < m && column < n {
        let mut sum = T::default();
        for i in 0..k {
            // SAFETY: the row, the column and `i` are all inside the shape.
            sum += unsafe { *a.get_unchecked(row * k + i) * *b.get_unchecked(i * n + column) };
        }
        // SAFETY: the element is inside C, and is this thread's alone.
        unsafe { c.add(row * n + column).write(sum) };
    }
}
