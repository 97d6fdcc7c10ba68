//! The kernel of `vectorAdd`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Sets `sum[i] = a[i] + b[i]`, with one thread for each `i`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], sum: Output<f32>) {
    // Thousands of threads cannot all hold one `&mut [f32]`, so each takes only its own element, at
    // `blockIdx.x * blockDim.x + threadIdx.x`. The grid is rounded up to whole blocks, so its last few
    // threads may get none.
    if let Some((i, sum)) = sum.own() {
        *sum = a[i] + b[i];
    }
}
