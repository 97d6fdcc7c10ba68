//! The kernels of `SobelFilter`.
#![no_std]

use cuda_std::{GpuFloat, kernel, thread};
use support::{grid, shared, texture::Sampler};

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

/// [`sobel`] with no tile. Each thread fetches all its neighbours: the texture cache serves the overlap,
/// and the texture's address mode clamps at the edges.
///
/// # Safety
/// `input` is a two-dimensional texture. It and `output` are `width` by `height`, and the launch is
/// one-dimensional.
#[kernel]
pub unsafe fn sobel_texture(input: Sampler, output: *mut f32, width: u32, height: u32, scale: f32) {
    for at in grid::stride(width as usize * height as usize) {
        // SAFETY: as the caller promises.
        let pixel = |i: i32, j: i32| unsafe { fetch(input, at as u32, [i, j], width, height) };
        let column = |i| pixel(i, -1) + 2.0 * pixel(i, 0) + pixel(i, 1);
        let row = |j| pixel(-1, j) + 2.0 * pixel(0, j) + pixel(1, j);
        let (dx, dy) = (column(1) - column(-1), row(1) - row(-1));
        // SAFETY: the pixel is this thread's alone.
        unsafe { *output.add(at) = scale * GpuFloat::sqrt(dx * dx + dy * dy) };
    }
}

/// Copies the picture out of the texture, unfiltered.
///
/// # Safety
/// As for [`sobel_texture`].
#[kernel]
pub unsafe fn copy_texture(input: Sampler, output: *mut f32, width: u32, height: u32) {
    for at in grid::stride(width as usize * height as usize) {
        // SAFETY: as the caller promises, and the pixel is this thread's alone.
        unsafe { *output.add(at) = fetch(input, at as u32, [0, 0], width, height) };
    }
}

/// The texel that is `i` to the right of pixel number `at`, and `j` below it.
///
/// # Safety
/// `input` is a two-dimensional texture.
#[inline(always)]
unsafe fn fetch(input: Sampler, at: u32, [i, j]: [i32; 2], width: u32, height: u32) -> f32 {
    let (x, y) = ((at % width) as i32 + i, (at / width) as i32 + j);
    // SAFETY: as the caller promises. The coordinates are normalised, and aim at the texel's centre.
    unsafe { input.sample_2d((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32)[0] }
}
