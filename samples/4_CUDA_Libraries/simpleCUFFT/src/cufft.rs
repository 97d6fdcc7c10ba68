//! The part of cuFFT that transforms one complex signal.

use crate::Complex;
use cuda_libraries::{CUFFT, functions, input, int, output};
use sdk::{Buffer, Gpu, Result};
use std::{ffi::c_int, marker::PhantomData};

const COMPLEX_TO_COMPLEX: c_int = 0x29;

/// The sign of the exponent.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Direction {
    Forward = -1,
    Inverse = 1,
}

functions! {
    CUFFT;
    fn cufftPlan1d(plan: *mut c_int, len: c_int, kind: c_int, batch: c_int);
    fn cufftExecC2C(plan: c_int, input: *const Complex, output: *mut Complex, direction: Direction);
    fn cufftDestroy(plan: c_int);
}

/// The kernels and the workspace for one length. Making one is slow, so a program keeps it.
pub struct Plan<'gpu> {
    handle: c_int,
    len: usize,
    gpu: PhantomData<&'gpu Gpu>,
}

impl<'gpu> Plan<'gpu> {
    /// `gpu` must stay the current device.
    pub fn new(gpu: &'gpu Gpu, len: usize) -> Result<Self> {
        CUFFT.open(gpu)?;
        let mut handle = 0;
        // SAFETY: `handle` is an out-parameter.
        unsafe { cufftPlan1d(&mut handle, int(len)?, COMPLEX_TO_COMPLEX, 1) }?;
        Ok(Self { handle, len, gpu: PhantomData })
    }

    /// Queues a transform on the default stream.
    pub fn execute(
        &self,
        from: &Buffer<Complex>,
        to: &mut Buffer<Complex>,
        direction: Direction,
    ) -> Result {
        assert_eq!([from.len(), to.len()], [self.len; 2]);
        // SAFETY: both have the plan's length. Out of place, this kind leaves its input as it was.
        unsafe { cufftExecC2C(self.handle, input(from)?, output(to)?, direction) }
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        let _ = unsafe { cufftDestroy(self.handle) };
    }
}
