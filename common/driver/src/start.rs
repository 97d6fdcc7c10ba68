//! Starts the driver, or says why it cannot be started.

use crate::take_failure;
use cust_raw::{
    CUresult::{CUDA_ERROR_NO_DEVICE, CUDA_SUCCESS},
    cuDeviceGetCount, cuInit,
};
use diagnosis::{NoGpu, start_failure};

/// Initialises NVIDIA's driver. On success there is at least one device.
pub fn start_gpu() -> Result<(), NoGpu> {
    diagnosis::require_library()?;
    let mut count = 0;
    // SAFETY: `count` is a place for the answer.
    let started =
        unsafe { cuInit(0) == CUDA_SUCCESS && cuDeviceGetCount(&mut count) == CUDA_SUCCESS };
    Err(NoGpu::Broken(match take_failure() {
        _ if started && count > 0 => return Ok(()),
        // The driver's own words are left out: for code 2 they would speak of an allocation.
        Some(failure) => {
            start_failure(&format!("{} failed with {}", failure.call, failure.code), failure.code.0)
        }
        None => start_failure("it found no device", CUDA_ERROR_NO_DEVICE as i32),
    }))
}
