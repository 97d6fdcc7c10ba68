//! The kernel of `inlinePTX`.
#![no_std]

use cuda_std::{gpu_only, kernel};
use support::grid;

/// Reads a special register. `#[gpu_only]` keeps the assembly out of the host's build of this crate.
#[gpu_only]
fn lane() -> u32 {
    let lane;
    // SAFETY: it only reads the register. The options tell the compiler that it may drop or move that.
    unsafe {
        core::arch::asm!("mov.u32 {}, %laneid;", out(reg32) lane, options(pure, nomem, nostack))
    };
    lane
}

/// The bits of an odd `value` in reverse order, and an even one as it is.
#[gpu_only]
fn reverse_if_odd(mut value: u32) -> u32 {
    // SAFETY: it only computes. The braces, which Rust has doubled, keep its own registers local.
    unsafe {
        core::arch::asm!(
            "{{",
            ".reg .b32 low; .reg .pred is_odd;",
            "and.b32 low, {value}, 1;",
            "setp.ne.u32 is_odd, low, 0;",
            "@is_odd brev.b32 {value}, {value};",
            "}}",
            value = inout(reg32) value,
            options(pure, nomem, nostack),
        );
    }
    value
}

/// Writes, for each value, its thread's lane and `reverse_if_odd` of it.
///
/// # Safety
/// The launch is one-dimensional, and `results` is as long as `values`.
#[kernel]
pub unsafe fn apply(values: &[u32], results: *mut [u32; 2]) {
    let tid = grid::thread_index() as usize;
    if let Some(&value) = values.get(tid) {
        // SAFETY: the result is this thread's alone.
        unsafe { results.add(tid).write([lane(), reverse_if_odd(value)]) };
    }
}
