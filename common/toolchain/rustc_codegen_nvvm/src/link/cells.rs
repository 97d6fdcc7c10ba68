//! The loads and stores of `support::DeviceCell`, which may race without undefined behaviour.
//!
//! They are `unordered` atomics while LLVM optimises, so it never reads a value twice where the
//! program reads it once. Rust cannot write those, hence the markers. The code generator would make
//! them `ld.relaxed.sys`, which is slow and never vectorised, so it gets plain accesses.

use super::markers;
use crate::llvm::{Function, Module, Ordering};

pub fn apply_markers(module: &Module) {
    for bits in [8, 16, 32, 64] {
        for marker in markers(module, &format!("__link_load_{bits}")) {
            // Shared memory starts out undefined. Frozen, that is an arbitrary number like any other.
            marker.replace_with_unordered_load().freeze();
        }
        for marker in markers(module, &format!("__link_store_{bits}")) {
            marker.replace_with_unordered_store();
        }
    }
}

pub fn make_plain(module: &Module) {
    for access in module.functions().into_iter().flat_map(Function::instructions) {
        if access.orderings() == [Ordering::LLVMAtomicOrderingUnordered] {
            access.make_plain();
        }
    }
}
