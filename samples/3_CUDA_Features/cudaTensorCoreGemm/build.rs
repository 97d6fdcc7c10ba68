//! Compiles this sample's kernels to PTX.

use kernel_build::Embed;

fn main() {
    kernel_build::cuda_builder("../../../kernels/tensor_core_gemm").embed();
    kernel_build::cuda_builder("../../../kernels/hopper_gemm").embed();
}
