//! The kernel of `vectorAdd`.
#![no_std]

use cuda_std::{kernel, thread};

/// Sets `sum[i] = a[i] + b[i]`, with one thread for each `i`.
///
/// # Safety
/// `sum` must have room for `a.len()` elements, and the launch must be one-dimensional.
#[kernel]
pub unsafe fn vector_add(a: &[f32], b: &[f32], sum: *mut f32) {
    let i = thread::index_1d() as usize;
    // The grid is rounded up to whole blocks, so its last few threads may have nothing to do.
    if i < a.len() {
        let value = a[i] + b[i];
        // The output is a raw pointer because thousands of threads cannot all hold one `&mut [f32]`.
        // SAFETY: `i` is in bounds, and no other thread has the same `i`.
        unsafe { sum.add(i).write(value) };
    }
}
