//! Kernels that are right, for a host that orders them wrongly.

use cuda_std::{kernel, thread};

/// Sets each element.
#[kernel]
pub unsafe fn fill(out: *mut u32, value: u32) {
    *out.add(thread::index_1d() as usize) = value; // the write of `fill`
}

/// Copies each element.
#[kernel]
pub unsafe fn copy(from: *const u32, out: *mut u32) {
    let value = *from.add(thread::index_1d() as usize); // the read of `copy`
    *out.add(thread::index_1d() as usize) = value;
}
