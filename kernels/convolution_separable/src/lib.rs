//! The kernel of `convolutionSeparable`.
#![no_std]

use cuda_std::{address_space, kernel, thread};
use support::{
    Unroll, array_from_fn, fma,
    memory::{load_array, store_vector},
    shared,
};

/// How many pixels on each side go into a sum.
pub const RADIUS: usize = 8;
/// How many weights that makes.
pub const TAPS: usize = 2 * RADIUS + 1;
/// The threads of a block: one for each column of its tile, and of the halo on both sides.
pub const THREADS: usize = 256;
/// The width and the height of a block's tile.
pub const TILE: (usize, usize) = (THREADS - 2 * RADIUS, 32);

/// A multiply-add can take one factor straight from constant memory, so these cost no load.
#[address_space(constant)]
static mut WEIGHTS: [f32; TAPS] = [0.0; TAPS];

/// The weighted sum of the [`TAPS`] values from `first` on.
#[inline(always)]
fn filtered<const N: usize>(values: &[f32; N], first: usize) -> f32 {
    let mut sum = 0.0;
    for tap in (0..TAPS).unroll() {
        // SAFETY: the host sets the weights between launches.
        sum = fma(unsafe { WEIGHTS[tap] }, values[first + tap], sum);
    }
    sum
}

/// Filters each plane down its columns and then along its rows. Beyond the edges the nearest pixel repeats.
///
/// What lies between the two passes stays in shared memory, so the picture is read and written only once.
///
/// # Safety
/// Both pictures are planes of `width` by `height`, and start at multiples of 16 bytes. The grid's x has
/// a block of [`THREADS`] threads for each [`TILE`], and its y one for each plane.
#[kernel(max_threads = THREADS, min_blocks = 3)]
pub unsafe fn convolve(input: &[f32], output: *mut f32, width: u32, height: u32) {
    let between = shared!([[f32; THREADS]; TILE.1]).cast::<f32>();
    let (block, across, tid) =
        (thread::block_idx_x(), width.div_ceil(TILE.0 as u32), thread::thread_idx_x());
    let (left, top) = (block % across * TILE.0 as u32, block / across * TILE.1 as u32);
    let plane = thread::block_idx_y() as usize * width as usize * height as usize;

    // A thread reads its whole column first, so that all the loads are in flight together.
    let clamped = |place: u32, side: u32| place.saturating_sub(RADIUS as u32).min(side - 1);
    let start = input.as_ptr().wrapping_add(plane + clamped(left + tid, width) as usize);
    let column: [f32; TILE.1 + 2 * RADIUS] =
        // SAFETY: the position is clamped to the plane.
        array_from_fn(|row| unsafe { *start.add((clamped(top + row as u32, height) * width) as usize) });
    for row in (0..TILE.1).unroll() {
        // SAFETY: the column is this thread's alone until the barrier.
        unsafe { *between.add(row * THREADS + tid as usize) = filtered(&column, row) };
    }
    thread::sync_threads();

    // Now a thread makes four neighbours at a time, from the 20 values that they have between them.
    let (i, rows_at_once) = (tid % 64 * 4, THREADS / 64);
    let (x, has_aligned_rows) = (left + i, width.is_multiple_of(4));
    for turn in (0..TILE.1 / rows_at_once).unroll_by::<2>() {
        let j = (turn * rows_at_once) as u32 + tid / 64;
        if i < TILE.0 as u32 && x < width && top + j < height {
            // SAFETY: the values are inside the row, which nobody writes now. The pixels that are written
            // are inside the plane, and are this thread's alone.
            unsafe {
                let values: [f32; 4 + 2 * RADIUS] =
                    load_array(between.add((j * THREADS as u32 + i) as usize));
                let sums: [f32; 4] = array_from_fn(|k| filtered(&values, k));
                let to = output.add(plane).add(((top + j) * width + x) as usize);
                if has_aligned_rows {
                    store_vector(to, sums);
                } else {
                    for k in (0..4).unroll() {
                        if x + (k as u32) < width {
                            to.add(k).write(sums[k]);
                        }
                    }
                }
            }
        }
    }
}
