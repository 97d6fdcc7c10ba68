//! Launches the scan.

use super::require_length;
use crate::Primitives;
use cust::prelude::DeviceBuffer;
use gpu_runtime::{Gpu, Kernel, Result, kernel, launch};
use primitives_kernels::scan::{THREADS, TILE, scan};

type Signature = unsafe fn(&[u32], *mut u32, *mut u64);

/// Computes exclusive prefix sums of `u32`s, which wrap.
#[derive(Debug)]
pub struct Scan<'a> {
    kernel: Kernel<'a, Signature>,
    gpu: &'a Gpu,
    scratch: DeviceBuffer<u64>,
    len: usize,
}

impl<'a> Scan<'a> {
    /// The threads of each block.
    pub const THREADS: usize = THREADS;

    /// Makes the scratch memory for `len` numbers: under a byte for each thousand.
    pub fn new(primitives @ Primitives { gpu, .. }: &'a Primitives, len: usize) -> Result<Self> {
        let _entered = gpu.enter()?;
        let kernel = kernel!(primitives.module_of(scan)?, scan as Signature)?;
        let scratch = DeviceBuffer::zeroed(1 + len.div_ceil(TILE).max(1))?;
        Ok(Self { kernel, gpu, scratch, len })
    }

    /// Queues the work that sets each `output` to the sum of the `input` before it.
    pub fn start(&mut self, input: &DeviceBuffer<u32>, output: &mut DeviceBuffer<u32>) -> Result {
        let Self { kernel, gpu, scratch, len } = self;
        let (_entered, stream) = (gpu.enter()?, gpu.stream());
        require_length(*len, [input.len(), output.len()])?;
        let blocks = scratch.len() as u32 - 1;
        // SAFETY: buffers are aligned, these have one length, and the stream clears the scratch first.
        unsafe {
            scratch.set_zero_async(stream)?;
            launch!(kernel<<<blocks, THREADS as u32, 0, stream>>>(input, output, scratch))
        }
    }
}
