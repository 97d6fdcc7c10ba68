//! Gives `core`'s atomics their meaning: every ordering, at the scope of the system, on any memory.
//!
//! Left to itself, LLVM drops the ordering and the scope of a read-modify-write, and emits `atom` for
//! a variable on the stack, where the hardware has no atomics.

use super::text;
use crate::llvm::{Function, Instruction, Module, Opcode::*, Ordering, Ordering::*, Value};
use anyhow::Result;
use std::collections::HashSet;
use toolchain_probe::Arch;

pub fn lower(module: &mut Module, arch: Arch) -> Result<()> {
    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    let atomics: Vec<Instruction> = instructions.filter(|it| !it.orderings().is_empty()).collect();
    let mut has_outlined = false;
    for atomic in atomics {
        if atomic.is_compiler_fence() {
            atomic.replace_with_compiler_barrier(); // PTX has no such scope
        } else if atomic.opcode() != LLVMFence {
            // From Volta on, `ld` and `st` take an ordering, and LLVM writes it.
            if is_update(atomic) || arch.capability() < 70 {
                order_with_fences(atomic);
            }
            has_outlined |= adapt_to_memory(module, atomic)?;
        }
    }
    if has_outlined { module.optimise(c"always-inline") } else { Ok(()) }
}

fn is_update(atomic: Instruction) -> bool {
    matches!(atomic.opcode(), LLVMAtomicRMW | LLVMAtomicCmpXchg)
}

/// In PTX's memory model, a fence before a relaxed write releases, and one after a relaxed read acquires.
fn order_with_fences(atomic: Instruction) {
    const SEQ_CST: Ordering = LLVMAtomicOrderingSequentiallyConsistent;
    const ACQ_REL: Ordering = LLVMAtomicOrderingAcquireRelease;
    let orderings = atomic.orderings();
    let has = |wanted: &[Ordering]| orderings.iter().any(|ordering| wanted.contains(ordering));
    if has(&[SEQ_CST]) {
        atomic.add_fence_before(SEQ_CST);
    } else if has(&[LLVMAtomicOrderingRelease, ACQ_REL]) {
        atomic.add_fence_before(ACQ_REL);
    }
    if has(&[LLVMAtomicOrderingAcquire, ACQ_REL, SEQ_CST]) && atomic.opcode() != LLVMStore {
        atomic.add_fence_after(ACQ_REL);
    }
    atomic.make_relaxed();
}

/// Replaces an access that is no single instruction, or that may be to the stack, with a call of a
/// function that is still to be inlined. Returns whether it did.
fn adapt_to_memory(module: &Module, atomic: Instruction) -> Result<bool> {
    let pointer = u32::from(atomic.opcode() == LLVMStore);
    let is_narrow = || atomic.operand(1).integer_width().is_some_and(|bits| bits < 32);
    let is_loop = is_update(atomic) && (is_narrow() || atomic.is_atomic_nand());
    let may_be_local = may_be_on_stack(atomic.operand(pointer));
    if !is_loop && !may_be_local {
        return Ok(false);
    }

    let mut replacement = atomic.outlined();
    if is_loop {
        // LLVM starts its compare-and-swap loop with a plain load, which is a data race.
        module.optimise_function(replacement, c"atomic-expand")?;
        let loads = replacement.instructions().filter(|each| each.opcode() == LLVMLoad);
        loads.for_each(Instruction::make_relaxed);
    }
    if may_be_local {
        // No other thread can reach this one's stack, so plain accesses do there.
        let plain = atomic.outlined();
        module.optimise_function(plain, c"lower-atomic")?;
        replacement = plain.or_else(replacement, c"llvm.nvvm.isspacep.local", pointer);
    }
    atomic.replace_with_call(replacement);
    Ok(true)
}

/// False if the pointer can only come from statics and from a kernel's parameters.
fn may_be_on_stack(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], HashSet::new());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || value.is_constant() {
            continue;
        }
        match value.opcode() {
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast) => pending.push(value.operands()[0]),
            Some(LLVMSelect) => pending.extend(&value.operands()[1..]),
            Some(LLVMPHI) => pending.extend(value.operands()),
            _ if value.parameter_of().is_some_and(Function::is_kernel) => {}
            _ => return true,
        }
    }
    false
}

/// Writes `.sys` on each `atom` without a scope, which would be atomic only within the device.
pub fn widen_scope(ptx: &str) -> String {
    text::edit_generated(ptx, |line| {
        let rest = line.strip_prefix("\tatom.")?;
        let mut modifiers = rest.split_whitespace().next()?.split('.');
        let is_settled = modifiers.any(|it| matches!(it, "cta" | "gpu" | "sys" | "shared"));
        (!is_settled).then(|| format!("\tatom.sys.{rest}"))
    })
}
