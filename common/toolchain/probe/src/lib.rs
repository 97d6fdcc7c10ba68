//! Finds what a kernel build needs. It has no dependencies, so `xtask` can use it on a machine
//! where nothing else builds.

#[cfg(not(target_os = "linux"))]
compile_error!("the samples build on Linux and WSL2 only");

mod arch;
mod rustc;

pub use arch::Arch;
pub use rustc::Rustc;

/// The variable that overrides [`Arch::DEFAULT`], as in `CUDA_SAMPLES_ARCH=sm_61`.
pub const ARCH_VARIABLE: &str = "CUDA_SAMPLES_ARCH";

/// Set this variable to 1 to build kernels that print a message when they panic.
pub const DEBUG_VARIABLE: &str = "CUDA_SAMPLES_DEBUG";

/// xtask sets this for clippy, which then checks the kernels without making their PTX. Others' build scripts may
/// copy that somewhere, so clippy alone does not imply it.
#[doc(hidden)]
pub const LINT_VARIABLE: &str = "CUDA_SAMPLES_LINT_ONLY";
