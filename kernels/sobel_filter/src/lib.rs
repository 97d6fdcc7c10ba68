//! The kernel of `SobelFilter`.
#![no_std]

use cuda_std::{GpuFloat, kernel, thread};
use support::shared;

/// The side of a block's square of pixels, each of which has a thread.
pub const SIDE: u32 = 16;

/// Writes how steeply the brightness changes at each pixel, times `scale`. Beyond the picture's edges
/// the nearest pixel repeats.
///
/// # Safety
/// Both pictures are `width` by `height`. The grid is one-dimensional, with a square block for each tile.
#[kernel]
pub unsafe fn sobel(input: &[f32], output: *mut f32, width: u32, height: u32, scale: f32) {
    // Each pixel needs its eight neighbours, so the tile has a halo of one pixel all round.
    const WITH_HALO: u32 = SIDE + 2;
    let tile = shared!([f32; (WITH_HALO * WITH_HALO) as usize]).cast::<f32>();
    let (block, across) = (thread::block_idx_x(), width.div_ceil(SIDE));
    let (left, top, i, j) = (
        block % across * SIDE,
        block / across * SIDE,
        thread::thread_idx_x(),
        thread::thread_idx_y(),
    );

    // With the halo there are more pixels than threads, so some threads fetch two.
    for at in (j * SIDE + i..WITH_HALO * WITH_HALO).step_by((SIDE * SIDE) as usize) {
        let x = (left + at % WITH_HALO).saturating_sub(1).min(width - 1);
        let y = (top + at / WITH_HALO).saturating_sub(1).min(height - 1);
        // SAFETY: no other thread has this place.
        unsafe { *tile.add(at as usize) = input[y as usize * width as usize + x as usize] };
    }
    thread::sync_threads();

    if left + i < width && top + j < height {
        // SAFETY: the neighbours are inside the tile, which nobody writes now.
        let pixel = |x: u32, y: u32| unsafe { *tile.add(((j + y) * WITH_HALO + i + x) as usize) };
        let column = |x| pixel(x, 0) + 2.0 * pixel(x, 1) + pixel(x, 2);
        let row = |y| pixel(0, y) + 2.0 * pixel(1, y) + pixel(2, y);
        let (dx, dy) = (column(2) - column(0), row(2) - row(0));
        // SAFETY: the pixel is this thread's alone.
        unsafe {
            *output.add((top + j) as usize * width as usize + (left + i) as usize) =
                scale * GpuFloat::sqrt(dx * dx + dy * dy)
        };
    }
}
