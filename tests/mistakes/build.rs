//! Compiles the kernels to PTX.

use kernel_build::Embed;

fn main() {
    kernel_build::cuda_builder("kernels").embed();
    kernel_build::cuda_builder("newer_kernels").embed();
    kernel_build::cuda_builder("hopper_kernels").embed();
}
