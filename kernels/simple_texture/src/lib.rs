//! The kernel of `simpleTexture`.
#![no_std]

use cuda_std::{kernel, thread};
use support::texture::Sampler;

/// Draws the `picture`, turned about its middle by the angle with this sine and cosine.
///
/// # Safety
/// `picture` is a two-dimensional texture. The launch is two-dimensional, and covers `output`, which
/// is `width` by `height`.
#[kernel]
pub unsafe fn rotate(
    picture: Sampler,
    sin: f32,
    cos: f32,
    output: *mut f32,
    width: u32,
    height: u32,
) {
    let x = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    let y = thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y();
    if x < width && y < height {
        // Each pixel asks where it comes from, so that none is left out.
        let (right, down) =
            (x as f32 + 0.5 - width as f32 / 2.0, y as f32 + 0.5 - height as f32 / 2.0);
        let u = (right * cos - down * sin) / width as f32 + 0.5;
        let v = (right * sin + down * cos) / height as f32 + 0.5;
        // SAFETY: the pixel is this thread's alone. The texture unit interpolates the four texels
        // around the position, and wraps it if it is outside.
        unsafe {
            *output.add(y as usize * width as usize + x as usize) = picture.sample_2d(u, v)[0]
        };
    }
}
