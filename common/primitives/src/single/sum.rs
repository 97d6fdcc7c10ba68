//! Launches the sum.

use crate::Primitives;
use cust::memory::DeviceBox;
use cust::prelude::{CopyDestination, DeviceBuffer};
use gpu_runtime::{Gpu, Kernel, Result, kernel, launch};
use primitives_kernels::sum::{Summand, THREADS, TILE, sum};

type Signature<T> = unsafe fn(&[T], *mut T, *mut u32, *mut T);

/// Sums integers or floats of 32 or 64 bits, in their own type.
#[derive(Debug)]
pub struct Sum<'a, T: Summand> {
    kernel: Kernel<'a, Signature<T>>,
    gpu: &'a Gpu,
    block_sums: DeviceBuffer<T>,
    finished: DeviceBox<u32>,
    total: DeviceBox<T>,
}

impl<'a, T: Summand> Sum<'a, T> {
    /// The threads of each block.
    pub const THREADS: usize = THREADS;

    /// Makes the scratch memory, which serves any length.
    pub fn new(primitives @ Primitives { gpu, .. }: &'a Primitives) -> Result<Self> {
        const { assert!(T::IS_BUILT_IN, "`Sum` has kernels for the built-in numbers only") };
        let _entered = gpu.enter()?;
        let kernel = kernel!(primitives.module_of(sum::<T>)?, sum::<T> as Signature<T>)?;
        let blocks = gpu.resident_blocks(&kernel, THREADS as u32)? as usize;
        Ok(Self {
            kernel,
            gpu,
            block_sums: DeviceBuffer::from_slice(&vec![T::default(); blocks])?,
            finished: DeviceBox::new(&0)?,
            total: DeviceBox::new(&T::default())?,
        })
    }

    /// Queues the sum of `values`.
    pub fn start(&mut self, values: &DeviceBuffer<T>) -> Result {
        let Self { kernel, gpu, block_sums, finished, total } = self;
        let (_entered, stream) = (gpu.enter()?, gpu.stream());
        let blocks = values.len().div_ceil(TILE).clamp(1, block_sums.len()) as u32;
        // SAFETY: a buffer is aligned, each block has its sum, and the kernel leaves `finished` at 0.
        unsafe {
            launch!(kernel<<<blocks, THREADS as u32, 0, stream>>>(values, block_sums, finished, total))
        }
    }

    /// Waits for the latest sum, and returns it.
    pub fn total(&self) -> Result<T> {
        let mut total = T::default();
        let _entered = self.gpu.enter()?;
        self.gpu.stream().synchronize()?;
        self.total.copy_to(&mut total)?;
        Ok(total)
    }
}
