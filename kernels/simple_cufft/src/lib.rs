//! The kernel of `simpleCUFFT`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Complex, Output, kernel};

/// Multiplies a `spectrum` by the filter's, and by `scale`.
#[kernel]
pub fn multiply_spectra(filter: &[Complex<f32>], scale: f32, spectrum: Output<Complex<f32>>) {
    for (i, value) in spectrum.grid_stride() {
        *value = *value * filter[i] * Complex::new(scale, 0.0);
    }
}
