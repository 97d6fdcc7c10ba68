//! The kernel of `Mandelbrot`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::GpuFloat;
use cust_core::DeviceCopy;
use support::{Constant, DeviceCell, Real, address_space, fma, grid, kernel};

/// What to draw. Each pair is a point of the complex plane.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct View<T> {
    /// The middle of the picture.
    pub centre: [T; 2],
    /// The size of a pixel.
    pub step: T,
    /// The constant of a Julia set.
    pub constant: [T; 2],
    /// The picture's width and height.
    pub size: [u32; 2],
    /// After this many iterations a point counts as inside.
    pub iterations: u32,
    /// Whether to draw that Julia set, and not the Mandelbrot set.
    pub is_julia: bool,
}

/// A pixel's red, green and blue.
///
/// The iteration is chaotic: one different rounding can change the picture. So it has every multiply-add
/// spelled out, and the host can repeat it exactly.
pub fn colour<T: Real>(view: &View<T>, x: u32, y: u32) -> [f32; 3] {
    let offset =
        |place: u32, side: u32| T::from(place as f32) - T::from((side - 1) as f32) * T::from(0.5);
    let pixel = [
        fma(offset(x, view.size[0]), view.step, view.centre[0]),
        fma(offset(y, view.size[1]), -view.step, view.centre[1]),
    ];
    let ([mut re, mut im], constant) = (pixel, if view.is_julia { view.constant } else { pixel });
    // Warp divergence: lanes leave this loop at different times, and the warp runs until the last has.
    for count in 0..view.iterations {
        let square = fma(re, re, im * im);
        if square > 1024.0.into() {
            // How far past the limit it has gone gives a fraction, which smooths the bands away.
            let smooth = count as f32 + 4.0
                - GpuFloat::ln(GpuFloat::ln(square.into() as f32)) * core::f32::consts::LOG2_E;
            let phase = 0.55 * GpuFloat::sqrt(smooth.max(1.0));
            return [2.6, 3.2, 3.7].map(|shift| 0.5 + 0.5 * GpuFloat::cos(phase + shift));
        }
        (re, im) = (fma(re, re, fma(-im, im, constant[0])), fma(re + re, im, constant[1]));
    }
    [0.0; 3]
}

/// The first pixel that a launch draws, and the one past its last. The host narrows it to cut up long work
/// on a card with the display watchdog.
#[address_space(constant)]
static SPAN: Constant<[u32; 2]> = Constant::new([0, u32::MAX]);

/// Draws the view as three planes: red, green and blue. The launch is one-dimensional.
#[kernel(instances(<f32>, <f64>))]
pub fn draw<T: Real>(view: View<T>, planes: &[DeviceCell<f32>]) {
    let ([width, height], [start, end]) = (view.size, *SPAN.get());
    let pixels = width as usize * height as usize;
    for offset in grid::stride((end.min(width * height) - start) as usize) {
        let at = start + offset as u32;
        for (plane, value) in colour(&view, at % width, at / width).into_iter().enumerate() {
            planes[plane * pixels + at as usize].set(value);
        }
    }
}
