//! Compiles the kernels that the benchmarks run.

use kernel_build::Embed;

fn main() {
    kernel_build::cuda_builder("../../kernels/matrix_mul").embed();
}
