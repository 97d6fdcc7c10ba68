//! Keeps a barrier whole in a kernel that recurses or calls through a pointer.
//!
//! `bar.sync` tells ptxas that the warp arrives together. After a recursive call in a divergent branch,
//! the code of CUDA 13.0 for Hopper then lets threads read shared memory that others have not written.
//! `barrier.sync` promises nothing, and is right. Other kernels keep the faster form, which also lets the
//! emulator report threads at different barriers.

use super::{calls::CallGraph, text};
use crate::llvm::{Function, Opcode::LLVMUnreachable};
use std::{cell::Cell, collections::HashSet};

/// The functions whose barriers must not be aligned, by their names in PTX.
pub fn at_risk(calls: &CallGraph) -> HashSet<String> {
    let kernels = calls.kernels().iter().filter(|&&it| returns_from_a_real_call(it, calls));
    let functions = kernels.flat_map(|&kernel| calls.reached_from(kernel));
    functions.map(|function| function.name().replace('.', "_$_")).collect()
}

/// A panic does not count, though it formats its message through pointers: it never returns.
fn returns_from_a_real_call(kernel: Function, calls: &CallGraph) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![kernel]);
    while let Some(function) = pending.pop() {
        let ends = function.instructions().filter(|each| each.opcode() == LLVMUnreachable);
        let dead_ends: Vec<_> = ends.map(|each| each.block()).collect();
        for each in function.instructions().filter(|each| !dead_ends.contains(&each.block())) {
            let callee = each.callee().filter(|it| !it.is_declaration() && seen.insert(*it));
            if each.is_indirect_call() || callee.is_some_and(|it| calls.is_recursive(it)) {
                return true;
            }
            pending.extend(callee);
        }
    }
    false
}

pub fn unalign(ptx: &str, functions: &HashSet<String>) -> String {
    let is_at_risk = Cell::new(false);
    text::edit_generated(ptx, |line| {
        if line.starts_with('.') && (line.contains(".entry ") || line.contains(".func ")) {
            let name = line.trim_end().trim_end_matches(['(', ')']).rsplit(' ').next()?;
            is_at_risk.set(functions.contains(name));
        }
        let rest = line.strip_prefix("\tbar.").filter(|it| !it.starts_with("warp"))?;
        is_at_risk.get().then(|| format!("\tbarrier.{rest}"))
    })
}
