//! Step 2: a tile turns in shared memory, so that both the reads and the writes go along rows.
//!
//! The walk down a column has moved to shared memory. With rows of 32 words, a whole column is in one
//! of its 32 banks, so the lanes take turns.

use crate::{Size, THREADS, place};
use cuda_std::{kernel, thread};
use support::{Unroll, shared};

/// The side of a block's tile.
pub const SIDE: usize = 32;

/// Transposes a matrix.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn coalesced(input: &[f32], output: *mut f32, size: Size) {
    // SAFETY: as the caller promises.
    unsafe { through_shared::<SIDE>(input, output, size) }
}

/// Transposes this block's tile, by way of shared memory whose rows are `PITCH` words apart.
#[inline(always)]
pub(crate) unsafe fn through_shared<const PITCH: usize>(
    input: &[f32],
    output: *mut f32,
    size: Size,
) {
    let tile = shared!([[f32; PITCH]; SIDE]);
    let (top, left) = size.origin(SIDE);
    for turn in (0..SIDE * SIDE / THREADS).unroll() {
        let (y, x) = place(SIDE, turn);
        if top + y < size.rows && left + x < size.columns {
            // SAFETY: the element is inside the input, and its place is this thread's alone.
            unsafe { (*tile)[y][x] = *input.get_unchecked((top + y) * size.columns + left + x) };
        }
    }
    thread::sync_threads(); // each thread now reads what others wrote
    for turn in (0..SIDE * SIDE / THREADS).unroll() {
        let (y, x) = place(SIDE, turn);
        if left + y < size.columns && top + x < size.rows {
            // SAFETY: the element is inside the output, and is this thread's alone.
            unsafe { *output.add((left + y) * size.rows + top + x) = (*tile)[x][y] };
        }
    }
}
