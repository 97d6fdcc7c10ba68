//! A thin layer over `llvm-sys`, so that the link step itself has no `unsafe`.
//!
//! The process links one module and exits, so nothing is ever freed except by `erase` and by
//! optimisation. A handle is therefore valid until one of those runs, and callers keep none across
//! them. That is the reason behind every `unsafe` block here.
#![allow(clippy::undocumented_unsafe_blocks)]

mod builder;
mod debug;
mod function;
mod global;
mod instruction;
mod isolate;
mod module;
mod value;

pub use debug::{Frame, LineWriter};
pub use function::{Block, Function};
pub use global::Global;
pub use instruction::Instruction;
pub use isolate::{Crash, isolated};
pub use llvm_sys::{LLVMAtomicOrdering as Ordering, LLVMOpcode as Opcode};
pub use module::Module;
pub use value::Value;

use std::{
    ffi::{CString, c_char},
    iter, slice,
};

/// Collects one of LLVM's linked lists, so that the caller may change it while walking the copy.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    iter::successors(present(first), |&item| present(unsafe { next(item) })).collect()
}

/// Copies a string that LLVM owns.
fn text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into_owned()
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).expect("names and paths hold no NUL")
}
