//! Supplies the routines that a CPU has in its C library or its compiler's, and a GPU lacks.
//!
//! They are Rust functions in the mended `cuda_std`, under libdevice's names.

use crate::{
    llvm::{Function, Instruction, Module, Opcode::*},
    options::Options,
};
use anyhow::{Context, Result};

/// The functions that `libm` computes in software although the GPU has an instruction for them.
const IN_HARDWARE: &[&str] = &["sqrt", "fma", "floor", "ceil", "trunc", "rint"];

/// LLVM's mathematical intrinsics that are no instruction, or only an approximate one.
const IN_SOFTWARE: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "powi", "ldexp",
];

/// Sends the calls of each such function to ours.
pub fn redirect_calls(module: &Module, options: &Options) {
    for function in module.functions() {
        let routine = routine_for_function(function, options);
        let ours = routine.and_then(|name| module.function(&format!("__nv_{name}")));
        if let Some(ours) = ours.filter(|ours| ours.has_type_of(function)) {
            function.redirect_uses_to(ours);
        }
    }
}

fn routine_for_function(function: Function, options: &Options) -> Option<String> {
    if !function.is_declaration() {
        return match function.rust_name().split("::").collect::<Vec<_>>()[..] {
            ["libm", "math", _, name] if options.override_libm => {
                let is_form_of = |stem: &&str| matches!(name.strip_prefix(stem), Some("" | "f"));
                IN_HARDWARE.iter().any(is_form_of).then(|| name.into())
            }
            // Both `half` 1 and 2 have these names.
            ["half", "binary16", _, name] => name.strip_suffix("_fallback").map(Into::into),
            _ => None,
        };
    }
    let name = function.name();
    match name.split('.').collect::<Vec<_>>()[..] {
        ["llvm", "fptosi", "sat", "i128", float] => Some(format!("{float}_to_i128")),
        ["llvm", "fptoui", "sat", "i128", float] => Some(format!("{float}_to_u128")),
        ["llvm", stem, "f32", ..] if IN_SOFTWARE.contains(&stem) => Some(format!("{stem}f")),
        ["llvm", stem, "f64", ..] if IN_SOFTWARE.contains(&stem) => Some(stem.into()),
        [c_function] => Some(c_function.into()),
        _ => None,
    }
}

/// Whether [`replace_operations`] may add calls of this function.
pub fn is_replacement(function: Function) -> bool {
    let name = function.name();
    let routine = name.strip_prefix("__nv_");
    routine.is_some_and(|name| name.starts_with("fmod") || name.contains("128"))
}

/// Turns each operation that needs a routine into a call of it.
pub fn replace_operations(module: &Module) -> Result<()> {
    for operation in module.functions().into_iter().flat_map(Function::instructions) {
        if let Some(name) = routine_for_operation(operation) {
            let symbol = format!("__nv_{name}");
            let missing = || format!("`{symbol}` is missing: is cuda_std used?");
            operation.replace_with_call(module.function(&symbol).with_context(missing)?);
        }
    }
    Ok(())
}

fn routine_for_operation(operation: Instruction) -> Option<String> {
    let (opcode, result) = (operation.opcode(), operation.result());
    let integer = if matches!(opcode, LLVMSIToFP | LLVMFPToSI) { "i128" } else { "u128" };
    match opcode {
        // LLVM would compute x - trunc(x / y) * y, which is wrong once x / y has to be rounded.
        LLVMFRem => Some(if result.float_width()? == 32 { "fmodf" } else { "fmod" }.into()),
        LLVMSIToFP | LLVMUIToFP if operation.operand(0).integer_width()? == 128 => {
            Some(format!("{integer}_to_f{}", result.float_width()?))
        }
        LLVMFPToSI | LLVMFPToUI if result.integer_width()? == 128 => {
            Some(format!("f{}_to_{integer}", operation.operand(0).float_width()?))
        }
        _ => None,
    }
}
