//! Compiles this sample's kernels to PTX.

use kernel_build::Embed;

fn main() {
    kernel_build::cuda_builder("../../../kernels/layer_norm").embed();
}
