//! The kernels of `convolutionTexture`.
#![no_std]

use support::{
    Output2d, Unroll, grid, kernel,
    texture::{Sampler, Surface},
};

/// How many pixels on each side go into a result.
pub const RADIUS: usize = 8;

/// As a parameter, they are in constant memory.
pub type Weights = [f32; 2 * RADIUS + 1];

/// Convolves along the rows, straight into another texture.
///
/// # Safety
/// Both are two-dimensional, with this width and height, and they are not the same texture.
#[kernel]
pub unsafe fn along_rows(input: Sampler, size: [u32; 2], weights: Weights, output: Surface) {
    let (x, y) = grid::position();
    if x < size[0] && y < size[1] {
        // SAFETY: as the caller promises, and the texel is this thread's alone.
        unsafe { output.write(x, y, convolve(input, size, &weights, [x, y], 0)) };
    }
}

/// Convolves down the columns.
///
/// # Safety
/// The texture is two-dimensional.
#[kernel]
pub unsafe fn down_columns(
    input: Sampler,
    size: [u32; 2],
    weights: Weights,
    output: Output2d<f32>,
) {
    if let Some(((y, x), value)) = output.own() {
        // SAFETY: as the caller promises.
        *value = unsafe { convolve(input, size, &weights, [x as u32, y as u32], 1) };
    }
}

/// There is no tile and no test for an edge: the texture cache serves the overlap, and the address mode clamps.
///
/// # Safety
/// The texture is two-dimensional.
#[inline(always)]
unsafe fn convolve(
    input: Sampler,
    size: [u32; 2],
    weights: &Weights,
    pixel: [u32; 2],
    axis: usize,
) -> f32 {
    let (texel, mut sum) = (size.map(|side| 1.0 / side as f32), 0.0);
    for i in (0..weights.len()).unroll() {
        let mut place = pixel.map(|at| at as f32 + 0.5);
        place[axis] += i as f32 - RADIUS as f32;
        // SAFETY: as the caller promises.
        sum += weights[i] * unsafe { input.sample_2d(place[0] * texel[0], place[1] * texel[1])[0] };
    }
    sum
}
