//! The kernels of `bindlessTexture`.
#![no_std]

use support::{
    Output2d, grid, kernel,
    texture::{Sampler, Surface},
};

/// Makes each texel of a square mipmap level, of this `side`, the mean of four of the level before.
///
/// # Safety
/// The two are neighbouring levels of a texture, and `larger` is twice as wide.
#[kernel]
pub unsafe fn halve(larger: Surface, smaller: Surface, side: u32) {
    let (x, y) = grid::position();
    if x < side && y < side {
        // SAFETY: nothing writes `larger`, and the texel of `smaller` is this thread's alone.
        unsafe {
            let four =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| larger.read(2 * x + i, 2 * y + j));
            smaller.write(x, y, four.iter().sum::<f32>() / 4.0);
        }
    }
}

/// Draws squares of `tile` pixels: a column for each texture, with a level of detail that grows by `step` with each row.
///
/// # Safety
/// Each of the `textures` has two dimensions.
#[kernel]
pub unsafe fn draw_sheet(textures: &[Sampler], tile: usize, step: f32, sheet: Output2d<f32>) {
    for ((y, x), pixel) in sheet.grid_stride() {
        let [u, v] = [x, y].map(|at| ((at % tile) as f32 + 0.5) / tile as f32);
        // SAFETY: as the caller promises.
        *pixel = unsafe { textures[x / tile].sample_level(u, v, (y / tile) as f32 * step) }[0];
    }
}
