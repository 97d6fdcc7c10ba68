//! Starts the driver, or says why it cannot be started.

use crate::{
    Code,
    sys::{cuDeviceGetCount, cuInit},
    take_failure,
};
use diagnosis::{NoGpu, start_failure};

/// Initialises NVIDIA's driver. On success there is at least one device.
pub fn start_gpu() -> Result<(), NoGpu> {
    diagnosis::require_library()?;
    let mut count = 0;
    // SAFETY: `count` is an out-parameter.
    let started =
        unsafe { cuInit(0) == Code::SUCCESS && cuDeviceGetCount(&mut count) == Code::SUCCESS };
    Err(NoGpu::Broken(match take_failure() {
        _ if started && count > 0 => return Ok(()),
        // The driver's own words are left out: for code 2 they would speak of an allocation.
        Some(failure) => {
            start_failure(&format!("{} failed with {}", failure.call, failure.code), failure.code.0)
        }
        None => start_failure("it found no device", Code::CUDA_ERROR_NO_DEVICE.0),
    }))
}
