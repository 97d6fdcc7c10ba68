//! Defines the `cu*` functions that `cust` calls, and forwards them to a libcuda opened at run time,
//! or to the emulator.
//!
//! A program linked with this crate starts on any machine. When a call fails, its name and its real
//! code are kept for [`take_failure`], because `cust` reports many codes as "unknown".

mod code;
mod emulated;
mod failure;
mod forward;
mod functions;
mod modules;
mod start;
mod strings;

pub use code::Code;
pub use diagnosis::NoGpu;
pub use emulated::{spoiled_kernel, start_emulator};
pub use failure::{Failure, take_failure};
pub use start::start_gpu;
