//! Reads and writes the source positions of instructions.

use super::{Function, Instruction, Module, list, text, value::context};
use llvm_sys::{debuginfo::*, prelude::*};
use std::{path::Path, ptr::null_mut};

/// A position in one of the functions that were inlined to produce an instruction.
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Instruction {
    /// Where this instruction comes from, innermost function first.
    pub fn frames(self) -> impl Iterator<Item = Frame> {
        let innermost = unsafe { LLVMInstructionGetDebugLoc(self.0) };
        list(innermost, LLVMDILocationGetInlinedAt).into_iter().map(|location| unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
            let [folder, name] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|get| {
                let mut length = 0;
                let start = get(file, &mut length);
                text(start, length as usize)
            });
            Frame {
                file: Path::new(&folder).join(name).display().to_string(),
                line: LLVMDILocationGetLine(location),
                column: LLVMDILocationGetColumn(location),
            }
        })
    }
}

impl Function {
    /// Without one it can hold no positions, not even those of code that was inlined into it.
    pub fn has_line_table(self) -> bool {
        unsafe { !LLVMGetSubprogram(self.0).is_null() }
    }
}

/// Gives instructions plain positions, with no trace of inlining.
pub struct LineWriter(LLVMDIBuilderRef);

impl LineWriter {
    pub fn new(module: &Module) -> Self {
        Self(unsafe { LLVMCreateDIBuilder(module.raw) })
    }

    pub fn set(&self, function: Function, instruction: Instruction, frame: &Frame) {
        unsafe {
            let (name, length) = (frame.file.as_ptr().cast(), frame.file.len());
            let file = LLVMDIBuilderCreateFile(self.0, name, length, c"".as_ptr(), 0);
            let subprogram = LLVMGetSubprogram(function.0);
            let scope = LLVMDIBuilderCreateLexicalBlockFile(self.0, subprogram, file, 0);
            let context = context(function.0);
            let location = LLVMDIBuilderCreateDebugLocation(
                context,
                frame.line,
                frame.column,
                scope,
                null_mut(),
            );
            LLVMInstructionSetDebugLoc(instruction.0, location);
        }
    }

    /// Removes every position from a function.
    pub fn clear(&self, function: Function) {
        unsafe {
            LLVMSetSubprogram(function.0, null_mut());
            function.instructions().for_each(|each| LLVMInstructionSetDebugLoc(each.0, null_mut()));
        }
    }
}
