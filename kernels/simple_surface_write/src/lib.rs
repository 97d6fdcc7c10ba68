//! The kernels of `simpleSurfaceWrite`.
#![no_std]

use support::{
    DeviceCell, View2d, grid, kernel,
    texture::{Sampler, Surface},
};

/// Writes the plane that starts at `first`, turned by half a turn.
///
/// # Safety
/// `surface` is that of a texture of this size.
#[kernel]
pub unsafe fn turn(planes: &[f32], first: usize, width: u32, height: u32, surface: Surface) {
    let (plane, (x, y)) =
        (View2d::new(&planes[first..], height as usize, width as usize), grid::position());
    if let Some(&value) = plane.get(y as usize, x as usize) {
        // SAFETY: the texel is this thread's alone.
        unsafe { surface.write(width - 1 - x, height - 1 - y, value) };
    }
}

/// Samples each texel's lower right corner, where four meet, into the plane that starts at `first`.
///
/// # Safety
/// `picture` is a two-dimensional texture.
#[kernel]
pub unsafe fn blur(
    picture: Sampler,
    width: u32,
    height: u32,
    planes: &[DeviceCell<f32>],
    first: usize,
) {
    let (plane, (x, y)) =
        (View2d::new(&planes[first..], height as usize, width as usize), grid::position());
    if let Some(pixel) = plane.get(y as usize, x as usize) {
        let (u, v) = ((x + 1) as f32 / width as f32, (y + 1) as f32 / height as f32);
        // SAFETY: as the caller promises.
        pixel.set(unsafe { picture.sample_2d(u, v) }[0]);
    }
}
