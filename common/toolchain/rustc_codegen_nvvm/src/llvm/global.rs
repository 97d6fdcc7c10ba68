//! Statics, and the constants that have an address.

use super::{
    Instruction, Value,
    value::{instructions_using, name, take_section},
};
use llvm_sys::{LLVMLinkage, LLVMTypeKind, core::*, prelude::*, target::*};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global(pub(super) LLVMValueRef);

impl Global {
    pub fn name(self) -> String {
        name(self.0)
    }

    pub fn take_section(self) -> String {
        take_section(self.0)
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    pub fn size(self) -> u64 {
        unsafe {
            let layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.0));
            LLVMABISizeOfType(layout, LLVMGlobalGetValueType(self.0))
        }
    }

    /// A copy in another address space, whose content the host may replace.
    pub fn copy_to_space(self, space: u32) -> Self {
        unsafe {
            let (module, ty) = (LLVMGetGlobalParent(self.0), LLVMGlobalGetValueType(self.0));
            let copy = LLVMAddGlobalInAddressSpace(module, ty, c"".as_ptr(), space);
            LLVMSetInitializer(copy, LLVMGetInitializer(self.0));
            LLVMSetAlignment(copy, self.alignment());
            LLVMSetExternallyInitialized(copy, 1);
            Self(copy)
        }
    }

    /// Erases this global. Its uses go to `successor`, which is then called `name`.
    pub fn replace_with(self, successor: Self, name: &str) {
        unsafe {
            LLVMReplaceAllUsesWith(self.0, LLVMConstPointerCast(successor.0, LLVMTypeOf(self.0)));
            LLVMDeleteGlobal(self.0);
            LLVMSetValueName2(successor.0, name.as_ptr().cast(), name.len());
        }
    }

    /// Its path, as its author wrote it.
    pub fn rust_name(self) -> String {
        format!("{:#}", rustc_demangle::demangle(&self.name()))
    }

    pub fn address_space(self) -> u32 {
        unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(self.0)) }
    }

    pub fn users(self) -> Vec<Instruction> {
        instructions_using(Value(self.0))
    }

    /// Each address in the initialiser: its offset in bytes, and the static or function that it is in.
    pub fn addresses(self) -> Vec<(u64, Value)> {
        let (mut found, initialiser) = (Vec::new(), unsafe { LLVMGetInitializer(self.0) });
        let layout = unsafe { LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.0)) };
        let mut pending =
            if initialiser.is_null() { vec![] } else { vec![(0, Value(initialiser))] };
        while let Some((offset, value)) = pending.pop() {
            if value.as_global().is_some() || value.as_function().is_some() {
                found.push((offset, value));
                continue;
            }
            let ty = unsafe { LLVMTypeOf(value.0) };
            for (index, part) in (0..).zip(value.operands()) {
                let within = unsafe {
                    match LLVMGetTypeKind(ty) {
                        LLVMTypeKind::LLVMStructTypeKind => LLVMOffsetOfElement(layout, ty, index),
                        LLVMTypeKind::LLVMArrayTypeKind => {
                            u64::from(index) * LLVMABISizeOfType(layout, LLVMTypeOf(part.0))
                        }
                        _ => 0,
                    }
                };
                pending.push((offset + within, part));
            }
        }
        found
    }

    /// Whether the host can look it up by name.
    /// Its initialiser, if that is a string of bytes.
    pub fn text(self) -> Option<String> {
        unsafe {
            let (value, mut length) = (LLVMGetInitializer(self.0), 0);
            if value.is_null() || LLVMIsAConstantDataArray(value).is_null() {
                return None;
            }
            let start = LLVMGetAsString(value, &mut length);
            Some(String::from_utf8_lossy(std::slice::from_raw_parts(start.cast(), length)).into())
        }
    }

    pub fn is_exported(self) -> bool {
        unsafe { LLVMGetLinkage(self.0) == LLVMLinkage::LLVMExternalLinkage }
    }
}
