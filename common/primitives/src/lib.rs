//! A sum, a scan and a sort at the speed of NVIDIA's libraries. Their kernels are in
//! `kernels/primitives`.
//!
//! Each owns its scratch memory, and queues its work on the stream of the [`Gpu`] that it was made for.
//!
//! ```no_run
//! # fn total(gpu: &gpu_runtime::Gpu, values: &primitives::DeviceBuffer<f32>) -> gpu_runtime::Result<f32> {
//! let primitives = primitives::Primitives::load(gpu)?;
//! let mut sum = primitives::Sum::new(&primitives)?;
//! sum.start(values)?;
//! sum.total()
//! # }
//! ```

mod records;
mod scan;
mod sort;
mod sum;

/// What they work on.
pub use cust::memory::DeviceBuffer;
pub use primitives_kernels::{sort::Key, sum::Summand};
pub use records::Records;
pub use scan::Scan;
pub use sort::Sort;
pub use sum::Sum;

use gpu_runtime::{AsGpu, Error, Gpu, Module, Result};

/// The kernels, loaded on a device.
#[derive(Debug)]
pub struct Primitives<'gpu> {
    gpu: &'gpu Gpu,
    module: Module,
}

impl<'gpu> Primitives<'gpu> {
    /// Compiles them for `gpu`.
    pub fn load(gpu: &'gpu impl AsGpu) -> Result<Self> {
        let gpu = gpu.as_gpu();
        Ok(Self { gpu, module: gpu_runtime::module!(gpu, primitives_kernels)? })
    }
}

/// The scratch memory was made for one length, so the buffers must have it.
fn require_length(expected: usize, lengths: impl IntoIterator<Item = usize>) -> Result {
    match lengths.into_iter().find(|&length| length != expected) {
        Some(length) => Err(Error::new(format!("a buffer has {length} elements, not {expected}"))),
        None => Ok(()),
    }
}
