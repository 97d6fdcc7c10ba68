//! Applies `CudaBuilder`'s floating-point options, and keeps `%` exact.

use super::LIBRARY_PREFIX;
use crate::{
    llvm::{Function, Module, Opcode},
    options::Options,
};
use anyhow::{Context, Result};
use std::ffi::CStr;

/// The functions that `libm` computes in software although the GPU has an instruction for them.
const IN_HARDWARE: &[&str] = &["sqrt", "fma", "floor", "ceil", "trunc", "rint"];

pub fn llvm_flags(options: &Options) -> Vec<&'static CStr> {
    let flags = [
        (options.fast_div, c"-nvptx-prec-divf32=1"),
        (options.fast_sqrt, c"-nvptx-prec-sqrtf32=0"),
    ];
    flags.into_iter().filter_map(|(wanted, flag)| wanted.then_some(flag)).collect()
}

/// Whether `name` is `stem`, or the `f32` form of it.
fn is_form_of(name: &str, stem: &str) -> bool {
    matches!(name.strip_prefix(stem), Some("" | "f"))
}

fn is_in_hardware(name: &str) -> bool {
    IN_HARDWARE.iter().any(|stem| is_form_of(name, stem))
}

/// Whether [`replace_operations`] may add calls of this function.
pub fn is_replacement(function: Function) -> bool {
    let name = function.name();
    name.strip_prefix("__nv_").is_some_and(|name| is_in_hardware(name) || is_form_of(name, "fmod"))
}

pub fn replace_operations(module: &Module, options: &Options) -> Result<()> {
    let replacement = |name: &str| {
        let symbol = format!("__nv_{name}");
        module
            .function(&symbol)
            .with_context(|| format!("`{symbol}` is missing: is cuda_std used?"))
    };
    for function in module.functions() {
        let path = format!("{:#}", rustc_demangle::demangle(&function.name()));
        if let ["libm", "math", _, name] = path.split("::").collect::<Vec<_>>()[..]
            && options.override_libm
            && is_in_hardware(name)
        {
            function.redirect_uses_to(replacement(name)?);
        }
        // LLVM would compute x - trunc(x / y) * y, which is wrong once x / y has to be rounded.
        for remainder in function.instructions().filter(|each| each.opcode() == Opcode::LLVMFRem) {
            match remainder.float_width() {
                Some(32) => remainder.replace_with_call(replacement("fmodf")?),
                Some(_) => remainder.replace_with_call(replacement("fmod")?),
                None => {}
            }
        }
    }
    Ok(())
}

pub fn set_subnormal_mode(module: &Module, options: &Options) {
    if options.flush_subnormals {
        for function in module.functions().into_iter().filter(|each| !each.is_declaration()) {
            function.set_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
        }
    }
}

/// Lets LLVM make `a * b + c` one instruction, except in the mathematical library, whose algorithms
/// count on each rounding.
pub fn allow_fusion(module: &Module) {
    let is_exact = |file: &str| {
        let library = file.strip_prefix(LIBRARY_PREFIX).unwrap_or_default();
        library.starts_with("libm/") || library.starts_with("cuda_std/__runtime/")
    };
    for instruction in module.functions().into_iter().flat_map(Function::instructions) {
        if matches!(instruction.opcode(), Opcode::LLVMFAdd | Opcode::LLVMFSub | Opcode::LLVMFMul)
            && !instruction.frames().any(|frame| is_exact(&frame.file))
        {
            instruction.allow_fusion();
        }
    }
}

/// Writes `.rn` on the arithmetic that LLVM did not fuse. Without a stated rounding ptxas may fuse
/// more; with it, the PTX alone decides the result.
pub fn pin_rounding(ptx: &str) -> String {
    let mut pinned = String::with_capacity(ptx.len());
    let mut is_handwritten = false;
    for line in ptx.split_inclusive('\n') {
        match line.trim() {
            "// begin inline asm" => is_handwritten = true,
            "// end inline asm" => is_handwritten = false,
            _ => {}
        }
        match line.split_once('.') {
            Some((operation @ ("\tadd" | "\tsub" | "\tmul"), rest))
                if rest.starts_with('f') && !is_handwritten =>
            {
                pinned.extend([operation, ".rn.", rest]);
            }
            _ => pinned.push_str(line),
        }
    }
    pinned
}
