//! Opens NVIDIA's driver library, and explains what is wrong with it. The samples and the
//! `doctor` command share it, so it needs neither `cust` nor the kernel toolchain.

mod advice;
pub mod library;
mod machine;
pub mod memory;
#[doc(hidden)]
pub mod toolkit;

pub use advice::{
    NoGpu, OLDEST_CUDA, advice, driver_advice, require_library, start_failure, target_advice,
    visible_devices,
};
pub use machine::Machine;
