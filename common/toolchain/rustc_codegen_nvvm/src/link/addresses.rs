//! Keeps two of the code generator's passes from miscompiling an index that wraps.
//!
//! `separate-const-offset-from-gep` turns `p[i + 4]` into `(p + i)[4]`, and `slsr` computes one
//! address from its neighbour. Both are worth a tenth of some kernels' time. But in LLVM 22 both take
//! `sext(a + b)` for `sext(a) + sext(b)`, and the first takes `zext(trunc(a + b))` for
//! `zext(trunc(a)) + b`. Neither holds when the narrow sum wraps, as Rust's may.
//!
//! The other steps that they trace through are exact. So the two casts are hidden from them.

use crate::llvm::{Function, Module, Opcode::*, Value};
use anyhow::Result;
use std::collections::HashSet;

/// Comes last: an optimiser that ran afterwards might uncover the casts, or make new ones.
pub fn hide_wrapping_casts(module: &mut Module) -> Result<()> {
    // The code generator does this before the two passes, and it may forward a cast through memory.
    module.optimise(c"function(sroa)")?;

    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    let addresses = instructions.filter(|each| each.opcode() == LLVMGetElementPtr);
    let mut pending: Vec<Value> = addresses.flat_map(|each| each.result().operands()).collect();
    let (mut seen, mut casts) = (HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        let Some(step) = value.as_instruction().filter(|_| seen.insert(value)) else { continue };
        match step.opcode() {
            LLVMSExt => casts.push(step),
            LLVMTrunc if !step.keeps_unsigned_value() && is_traced(step.operand(0)) => {
                casts.push(step)
            }
            _ if is_traced(value) => pending.extend(value.operands()),
            _ => {}
        }
    }
    casts.into_iter().for_each(|cast| cast.freeze());
    Ok(())
}

/// Whether the passes look into the operands of a value, in search of a constant.
fn is_traced(value: Value) -> bool {
    matches!(value.opcode(), Some(LLVMAdd | LLVMSub | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc))
}
