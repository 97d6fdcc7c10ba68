//! The kernel of `simpleAtomicIntrinsics`.
#![no_std]
#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use cuda_std::{kernel, thread};
use support::atomic;

/// What each of the cells is for, in their order.
pub const NAMES: [&str; 13] = [
    "add",
    "sub",
    "max",
    "min",
    "and",
    "or",
    "xor",
    "inc",
    "dec",
    "exch",
    "the sum of what exch returned",
    "cas",
    "the successes of cas",
];

/// `inc` counts up to this and starts again at 0, and `dec` counts down from it.
pub const LAST: u32 = 17;

/// Applies each operation to its cell, with this thread's value. There is a cell for each of [`NAMES`].
#[kernel]
pub fn apply(values: &[u32], cells: &[AtomicU32]) {
    let value = values[thread::index_1d() as usize];
    let [add, sub, max, min, and, or, xor, inc, dec, exch, returned, cas, successes] = cells else {
        panic!("each operation needs a cell");
    };

    // Rust's own atomics work in a kernel. `Relaxed` orders nothing else, as in CUDA C++.
    add.fetch_add(value, Relaxed);
    sub.fetch_sub(value, Relaxed);
    max.fetch_max(value, Relaxed);
    min.fetch_min(value, Relaxed);
    and.fetch_and(!(1 << (value % 24)), Relaxed);
    or.fetch_or(1 << (value % 24), Relaxed);
    xor.fetch_xor(value, Relaxed);
    // These two are particular to CUDA.
    atomic::inc(inc, LAST);
    atomic::dec(dec, LAST);

    // Which thread comes first or last is chance. But no value is lost in an exchange, and only one
    // thread finds the cell still empty.
    returned.fetch_add(exch.swap(value, Relaxed), Relaxed);
    if cas.compare_exchange(0, value, Relaxed, Relaxed).is_ok() {
        successes.fetch_add(1, Relaxed);
    }
}
