//! The kernel of `simpleAssert`.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

use cuda_std::{kernel, thread};
use cust_core::DeviceCopy;

/// How the kernel objects to a value.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(u32)]
pub enum Objection {
    /// With `cuda_std`'s `assert_ne!`, which gives its message in every build.
    Compare,
    /// With Rust's `assert!`.
    Assert,
    /// With `panic!`.
    Panic,
    /// By using it as an index.
    Index,
}

/// Stops the whole launch if a thread's value is `values.len()`, which is one too large for an index.
#[kernel]
pub fn check_values(values: &[usize], objection: Objection) {
    let (value, len) = (values[thread::index_1d() as usize], values.len());
    match objection {
        Objection::Compare => {
            cuda_std::assert_ne!(value, len);
        }
        Objection::Assert => assert!(value < len, "{value} is too large"),
        Objection::Panic if value >= len => panic!("there is no element {value}"),
        Objection::Panic => {}
        Objection::Index => _ = values[value],
    }
}
