//! Opens NVIDIA's libraries at run time, to work on our buffers and streams. The build needs none of them.
//!
//! A library uses the device's primary context, as a [`Gpu`](gpu_runtime::Gpu) does, so our addresses are its too.
//! [`Blas`] and [`Sparse`] wrap what several samples use, and [`functions!`] declares any other function.
//!
//! ```no_run
//! # fn main() -> gpu_runtime::Result {
//! let gpu = gpu_runtime::Gpu::open()?;
//! let (x, mut square) = (gpu.upload(&[3.0, 4.0])?, gpu.zeros(1)?);
//! cuda_libraries::Blas::new(&gpu)?.dot(&x, &x, &mut square)?;
//! assert_eq!(square.download()?, [25.0]);
//! # Ok(()) }
//! ```

mod api;
mod blas;
mod handle;
mod sparse;

pub use api::{Api, CUBLAS, CUFFT, CURAND, CUSOLVER, CUSPARSE, NVRTC};
pub use blas::Blas;
pub use handle::{Handle, Raw};
pub use sparse::{Csr, Sparse};

#[doc(hidden)]
pub use gpu_runtime::Result;
use gpu_runtime::{Error, Slice, SliceMut};
use std::ffi::c_int;

/// The address of an input, which must be on the current device.
pub fn input<'a, T: 'a>(slice: impl Into<Slice<'a, T>>) -> Result<*const T> {
    gpu_runtime::library::address(slice.into()).map(|address| address as *const T)
}

/// The address of an output, likewise.
pub fn output<'a, T: 'a>(slice: impl Into<SliceMut<'a, T>>) -> Result<*mut T> {
    input(&slice.into()).map(<*const T>::cast_mut)
}

/// A size as the `int` that most of their functions take.
pub fn int(size: usize) -> Result<c_int> {
    size.try_into().map_err(|_| {
        Error::new(format!("too large: {size}, and the library's limit is {}", c_int::MAX))
    })
}

/// Refuses an argument that has another length than the product of these `sides`.
fn require_len(name: &str, len: usize, sides: &[usize]) -> Result {
    match sides.iter().fold(1u128, |all, &side| all.saturating_mul(side as u128)) {
        needed if needed == len as u128 => Ok(()),
        needed => Err(Error::new(format!("`{name}` has {len} elements, and must have {needed}"))),
    }
}
