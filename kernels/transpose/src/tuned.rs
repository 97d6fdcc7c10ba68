//! Step 4: a larger tile, all of whose reads are in flight at once.
//!
//! Global memory has a long latency, so its full bandwidth takes tens of kilobytes in flight to
//! each multiprocessor. Longer runs of neighbouring bytes suit it better too.

use crate::{Size, THREADS, position};
use cuda_std::{kernel, thread};
use support::{Unroll, array_from_fn, shared};

/// The side of a block's tile.
pub const SIDE: usize = 64;
const TURNS: usize = SIDE * SIDE / THREADS;

/// Transposes a matrix.
///
/// # Safety
/// The launch is as the crate describes. This step has raw pointers, so that whole tiles need no checks.
#[kernel(max_threads = THREADS)]
pub unsafe fn tuned(input: &[f32], output: *mut f32, size: Size) {
    let (top, left) = size.origin(SIDE);
    let (height, width) = (size.rows - top, size.columns - left);
    // SAFETY: as the caller promises, and the whole block takes one branch.
    unsafe {
        // All but the tiles at the edges get a copy of the code from which the tests fall away.
        if height >= SIDE && width >= SIDE {
            move_tile(input, output, size, (SIDE, SIDE));
        } else {
            move_tile(input, output, size, (height, width));
        }
    }
}

/// Moves the `height` by `width` elements of this block's tile that exist.
#[inline(always)]
unsafe fn move_tile(input: &[f32], output: *mut f32, size: Size, (height, width): (usize, usize)) {
    let tile = shared!([[f32; SIDE + 1]; SIDE]);
    let (top, left) = size.origin(SIDE);

    // The first use of a value waits for it, so nothing is used until every read has started.
    let values: [f32; TURNS] = array_from_fn(|turn| match position(SIDE, turn) {
        // SAFETY: the element is inside the input.
        (y, x) if y < height && x < width => unsafe {
            *input.get_unchecked((top + y) * size.columns + left + x)
        },
        _ => 0.0,
    });
    for turn in (0..TURNS).unroll() {
        let (y, x) = position(SIDE, turn);
        // SAFETY: the place is this thread's alone.
        unsafe { (*tile)[y][x] = values[turn] };
    }
    thread::sync_threads();
    for turn in (0..TURNS).unroll() {
        let (y, x) = position(SIDE, turn);
        if y < width && x < height {
            // SAFETY: the element is inside the output, and is this thread's alone.
            unsafe { *output.add((left + y) * size.rows + top + x) = (*tile)[x][y] };
        }
    }
}
