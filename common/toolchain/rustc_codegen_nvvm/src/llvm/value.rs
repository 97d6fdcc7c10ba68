//! What constants, parameters, instructions, functions and statics have in common.

use super::{Function, Global, Instruction, Opcode, list, text};
use llvm_sys::{LLVMTypeKind, core::*, prelude::*};
use std::ffi::CStr;

/// Anything that can be an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    fn cast(
        self,
        is_a: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef,
    ) -> Option<LLVMValueRef> {
        (!unsafe { is_a(self.0) }.is_null()).then_some(self.0)
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        self.cast(LLVMIsAInstruction).map(Instruction)
    }

    pub fn as_function(self) -> Option<Function> {
        self.cast(LLVMIsAFunction).map(Function)
    }

    pub fn as_global(self) -> Option<Global> {
        self.cast(LLVMIsAGlobalVariable).map(Global)
    }

    pub fn is_constant(self) -> bool {
        self.cast(LLVMIsAConstant).is_some()
    }

    /// The function whose parameter this is.
    pub fn parameter_of(self) -> Option<Function> {
        self.cast(LLVMIsAArgument).map(|it| Function(unsafe { LLVMGetParamParent(it) }))
    }

    /// What an instruction or a constant expression computes.
    pub fn opcode(self) -> Option<Opcode> {
        let of_constant =
            || self.cast(LLVMIsAConstantExpr).map(|it| unsafe { LLVMGetConstOpcode(it) });
        self.as_instruction().map(Instruction::opcode).or_else(of_constant)
    }

    pub fn operands(self) -> Vec<Self> {
        let count = self.cast(LLVMIsAUser).map_or(0, |it| unsafe { LLVMGetNumOperands(it) });
        (0..count as u32).map(|index| Self(unsafe { LLVMGetOperand(self.0, index) })).collect()
    }

    pub fn users(self) -> Vec<Self> {
        let uses = list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        uses.into_iter().map(|site| Self(unsafe { LLVMGetUser(site) })).collect()
    }

    /// The width in bits, if this is an integer.
    pub fn integer_width(self) -> Option<u32> {
        unsafe {
            let ty = LLVMTypeOf(self.0);
            (LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMIntegerTypeKind)
                .then(|| LLVMGetIntTypeWidth(ty))
        }
    }

    /// The width in bits, if this is an `f32` or an `f64`.
    pub fn float_width(self) -> Option<u32> {
        match unsafe { LLVMGetTypeKind(LLVMTypeOf(self.0)) } {
            LLVMTypeKind::LLVMFloatTypeKind => Some(32),
            LLVMTypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }
}

pub(super) fn context(value: LLVMValueRef) -> LLVMContextRef {
    unsafe { LLVMGetTypeContext(LLVMTypeOf(value)) }
}

pub(super) fn name(value: LLVMValueRef) -> String {
    let mut length = 0;
    let start = unsafe { LLVMGetValueName2(value, &mut length) };
    text(start, length)
}

/// Returns the value's section, and leaves it in none: PTX has no sections.
pub(super) fn take_section(value: LLVMValueRef) -> String {
    unsafe {
        let section = LLVMGetSection(value);
        if section.is_null() {
            return String::new();
        }
        let section = CStr::from_ptr(section).to_string_lossy().into_owned();
        LLVMSetSection(value, c"".as_ptr());
        section
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

pub(super) fn attribute(value: LLVMValueRef, name: &str) -> LLVMAttributeRef {
    unsafe { LLVMCreateEnumAttribute(context(value), attribute_kind(name), 0) }
}

/// The instructions that use a value, directly or inside a constant expression.
pub(super) fn instructions_using(value: Value) -> Vec<Instruction> {
    let through = |user: Value| match user.as_instruction() {
        Some(instruction) => vec![instruction],
        None if user.as_global().is_some() => Vec::new(),
        None => instructions_using(user),
    };
    value.users().into_iter().flat_map(through).collect()
}
