//! The kernel of `simpleLayeredTexture`.
#![no_std]

use cuda_std::thread;
use support::{DeviceCell, grid, kernel, texture::Sampler};

/// Writes each texel's layer minus its value. The grid has a block along z for each layer.
///
/// # Safety
/// `stack` is a layered texture.
#[kernel]
pub unsafe fn subtract_from_layer(
    stack: Sampler,
    width: u32,
    height: u32,
    output: &[DeviceCell<f32>],
) {
    let (x, y) = grid::position();
    let layer = thread::block_idx_z();
    if x < width && y < height {
        let (u, v) = ((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32);
        // SAFETY: as the caller promises.
        let texel = unsafe { stack.sample_layer(layer, u, v) }[0];
        let row = layer as usize * height as usize + y as usize;
        output[row * width as usize + x as usize].set(layer as f32 - texel);
    }
}
