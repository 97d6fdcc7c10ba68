//! Kernels that are right, for a host that orders them wrongly.

use core::sync::atomic::{
    AtomicU32,
    Ordering::{Acquire, Release},
};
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

/// Tells another stream, or the host, that its own has come this far.
#[kernel]
pub unsafe fn signal(flag: *mut u32) {
    AtomicU32::from_ptr(flag).swap(1, Release);
}

/// Holds up its stream until the signal.
#[kernel]
pub unsafe fn await_signal(flag: *mut u32) {
    while AtomicU32::from_ptr(flag).load(Acquire) == 0 {}
}
