//! Step 1: each thread moves its elements straight across.
//!
//! A warp reads along a row, which is one access. But it writes down a column, which is 32.

use crate::{Size, THREADS, place};
use cuda_std::kernel;
use support::Unroll;

/// The side of a block's tile.
pub const SIDE: usize = 32;

/// Transposes a matrix.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn naive(input: &[f32], output: *mut f32, size: Size) {
    let (top, left) = size.origin(SIDE);
    for turn in (0..SIDE * SIDE / THREADS).unroll() {
        let (y, x) = place(SIDE, turn);
        let (row, column) = (top + y, left + x);
        if row < size.rows && column < size.columns {
            // SAFETY: the element is inside the output, and is this thread's alone.
            unsafe { *output.add(column * size.rows + row) = input[row * size.columns + column] };
        }
    }
}
