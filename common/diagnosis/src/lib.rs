//! Opens NVIDIA's driver library, and explains what is wrong with it. The samples and
//! `cargo xtask doctor` share it, so it needs neither `cust` nor the kernel toolchain.

mod advice;
pub mod library;
mod machine;

pub use advice::{NoGpu, advice, require_library, start_failure, visible_devices};
pub use machine::Machine;
