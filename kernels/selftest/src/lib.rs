//! Kernels that use each feature of the toolchain. The `selftest` program runs them, and the tests
//! read their PTX.
//!
//! # Safety
//!
//! Each kernel is launched as one block of [`THREADS`], and each output has room for all that is
//! written to it. That is the reason behind every `unsafe` operation here.
#![no_std]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

extern crate alloc;

pub mod faults;
pub mod hazards;
pub mod hints;
pub mod language;
pub mod math;
pub mod memory;
pub mod threads;

/// The size of the block.
pub const THREADS: usize = 64;

#[inline(always)]
fn me() -> usize {
    cuda_std::thread::thread_idx_x() as usize
}

/// Gives this thread's results their row of `out`.
#[inline(always)]
unsafe fn emit<T, const N: usize>(out: *mut T, row: [T; N]) {
    out.cast::<[T; N]>().add(me()).write(row);
}
