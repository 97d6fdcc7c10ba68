//! The kernels of the primitives' FFT.
//!
//! Each works along one axis of an array whose shape is `[outer, length, inner]`, so that a line's
//! elements are `inner` apart. All transform forwards: an inverse is the same between two conjugations.
#![no_std]
#![allow(missing_docs)] // only `primitives` launches these

mod direct;
mod pass;
mod pointwise;
mod radix;
mod roots;
mod rows;

pub use direct::Direct;
pub use pass::Pass;
pub use pointwise::{Pointwise, Step};
pub use roots::FftFloat;
pub use rows::Rows;

use support::{Complex, memory};

algorithms::instances! { @types
    Pass<f32>, Pass<f64>, Direct<f32>, Direct<f64>, Pointwise<f32>, Pointwise<f64>,
    Rows<f32, 9>, Rows<f32, 10>, Rows<f32, 11>, Rows<f32, 12>,
}

/// The two arrays of a launch, and what is done to each element on its way in and out.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ends<T> {
    pub input: u64,
    pub output: u64,
    /// Of an input's imaginary part.
    pub sign: T,
    /// Of an output's two parts.
    pub scales: [T; 2],
}

impl<T: FftFloat> Ends<T> {
    /// # Safety
    /// The input must have that element.
    #[inline(always)]
    unsafe fn load(self, at: usize) -> Complex<T> {
        // SAFETY: as the caller promises.
        let value = unsafe { load(memory::global::<Complex<T>>(self.input as usize).add(at)) };
        Complex::new(value.re, value.im * self.sign)
    }

    /// # Safety
    /// The output must have that element, and no other thread may use it.
    #[inline(always)]
    unsafe fn store(self, at: usize, value: Complex<T>) {
        let value = Complex::new(value.re * self.scales[0], value.im * self.scales[1]);
        // SAFETY: as the caller promises.
        unsafe { store(memory::global::<Complex<T>>(self.output as usize).add(at), value) };
    }
}

/// # Safety
/// As for a read, and the address is a multiple of the size.
#[inline(always)]
unsafe fn load<T: FftFloat>(from: *const Complex<T>) -> Complex<T> {
    // SAFETY: as the caller promises.
    let [re, im] = unsafe { memory::load_vector(from.cast()) };
    Complex::new(re, im)
}

/// # Safety
/// As for a write, and the address is a multiple of the size.
#[inline(always)]
unsafe fn store<T: FftFloat>(to: *mut Complex<T>, value: Complex<T>) {
    // SAFETY: as the caller promises.
    unsafe { memory::store_vector(to.cast(), [value.re, value.im]) };
}

/// The outer index, the index along the axis and the inner index of an element.
#[inline(always)]
fn coordinates(at: usize, length: usize, inner: usize) -> (usize, usize, usize) {
    let (inner, length) = (inner.max(1), length.max(1));
    let (line, column) = if inner == 1 { (at, 0) } else { (at / inner, at % inner) };
    (line / length, line % length, column)
}
