//! Compiles this sample's kernels to PTX.

use kernel_build::Embed;

fn main() {
    kernel_build::cuda_builder("../../../kernels/flash_attention").embed();
    kernel_build::cuda_builder("../../../kernels/flash_attention_tensor").embed();
    kernel_build::cuda_builder("../../../kernels/flash_attention_hopper").embed();
}
