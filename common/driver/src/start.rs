//! Starts the driver, or says why it cannot be started.

use crate::{
    library::{self, Unopened},
    machine::Machine,
    take_failure,
};
use cust_raw::{CUresult::CUDA_SUCCESS, cuDeviceGetCount, cuInit};
use std::env;

/// Why there is no GPU to run on. Each text ends with the next step.
#[derive(Debug)]
pub enum NoGpu {
    /// The machine has neither NVIDIA hardware nor its driver.
    NotInstalled(String),
    /// It has one or the other, so something is wrong and must not be passed over.
    Broken(String),
}

/// Initialises NVIDIA's driver. On success there is at least one device.
pub fn start_gpu() -> Result<(), NoGpu> {
    match library::open() {
        Ok(_) => initialise().map_err(NoGpu::Broken),
        Err(Unopened::Absent) => Err(without_library(&Machine::this())),
        Err(Unopened::Broken(why)) => Err(NoGpu::Broken(format!(
            "the NVIDIA driver library does not load: {why}\nReinstall the driver."
        ))),
    }
}

fn initialise() -> Result<(), String> {
    let mut count = 0;
    // SAFETY: `count` is a place for the answer.
    let started =
        unsafe { cuInit(0) == CUDA_SUCCESS && cuDeviceGetCount(&mut count) == CUDA_SUCCESS };
    let problem = match take_failure() {
        _ if started && count > 0 => return Ok(()),
        Some(failure) => format!("the NVIDIA driver did not start: {failure}"),
        None => "the NVIDIA driver found no device".into(),
    };
    let visible = env::var("CUDA_VISIBLE_DEVICES")
        .map_or_else(|_| "is not set".into(), |devices| format!("is {devices:?}"));
    Err(format!("{problem}\nCheck that `nvidia-smi` lists a GPU. CUDA_VISIBLE_DEVICES {visible}."))
}

fn without_library(machine: &Machine) -> NoGpu {
    let remedy = if machine.is_container() {
        "start the container with `--gpus all`, on a host with the NVIDIA driver"
    } else {
        "install the NVIDIA driver (no CUDA toolkit is needed)"
    };
    if machine.has_nvidia_gpu() {
        NoGpu::Broken(format!(
            "this machine has an NVIDIA GPU, but no driver library (libcuda.so.1)\n\
             To use the GPU, {remedy}."
        ))
    } else {
        NoGpu::NotInstalled(format!(
            "no NVIDIA GPU and no driver library (libcuda.so.1) were found\n\
             If the machine has such a GPU, {remedy}."
        ))
    }
}
