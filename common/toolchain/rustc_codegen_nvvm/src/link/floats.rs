//! Applies `CudaBuilder`'s floating-point options.

use super::{LIBRARY_PREFIX, text};
use crate::{
    llvm::{Function, Module, Opcode},
    options::Options,
};
use std::ffi::CStr;

pub fn llvm_flags(options: &Options) -> Vec<&'static CStr> {
    let flags = [
        (options.fast_div, c"-nvptx-prec-divf32=1"),
        (options.fast_sqrt, c"-nvptx-prec-sqrtf32=0"),
    ];
    flags.into_iter().filter_map(|(wanted, flag)| wanted.then_some(flag)).collect()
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
    text::edit_generated(ptx, |line| match line.split_once('.')? {
        (operation @ ("\tadd" | "\tsub" | "\tmul"), rest) if rest.starts_with('f') => {
            Some(format!("{operation}.rn.{rest}"))
        }
        _ => None,
    })
}
