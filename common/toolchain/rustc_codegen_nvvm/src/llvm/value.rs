//! Handles to the parts of a module.

use super::{Opcode, c_string, list, text};
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMCallConv, LLVMFastMathAllowContract, LLVMLinkage, LLVMTypeKind,
    core::*, debuginfo::*, prelude::*, target::*,
};
use std::{ffi::CStr, ptr::null_mut};

#[derive(Clone, Copy, PartialEq)]
pub struct Global(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq)]
pub struct Function(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(LLVMBasicBlockRef);

#[derive(Clone, Copy)]
pub struct Instruction(pub(super) LLVMValueRef);

pub(super) fn context(value: LLVMValueRef) -> LLVMContextRef {
    unsafe { LLVMGetTypeContext(LLVMTypeOf(value)) }
}

fn name(value: LLVMValueRef) -> String {
    let mut length = 0;
    let start = unsafe { LLVMGetValueName2(value, &mut length) };
    text(start, length)
}

/// Returns the value's section, and leaves it in none: PTX has no sections.
fn take_section(value: LLVMValueRef) -> String {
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

fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

fn attribute(value: LLVMValueRef, name: &str) -> LLVMAttributeRef {
    unsafe { LLVMCreateEnumAttribute(context(value), attribute_kind(name), 0) }
}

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
}

impl Function {
    pub fn name(self) -> String {
        name(self.0)
    }

    pub fn take_section(self) -> String {
        take_section(self.0)
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn is_intrinsic(self) -> bool {
        self.name().starts_with("llvm.")
    }

    pub fn is_kernel(self) -> bool {
        unsafe { LLVMGetFunctionCallConv(self.0) == LLVMCallConv::LLVMPTXKernelCallConv as u32 }
    }

    /// Lets the optimiser drop the function if nothing in the module uses it.
    pub fn make_internal(self) {
        unsafe { LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage) }
    }

    pub fn add_attribute(self, name: &str) {
        unsafe {
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute(self.0, name))
        }
    }

    pub fn remove_attribute(self, name: &str) {
        let kind = attribute_kind(name);
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind) }
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        let (key, value) = (c_string(key), c_string(value));
        unsafe { LLVMAddTargetDependentFunctionAttr(self.0, key.as_ptr(), value.as_ptr()) }
    }

    pub fn add_parameter_attribute(self, index: u32, name: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.0, index + 1, attribute(self.0, name)) }
    }

    pub fn redirect_uses_to(self, other: Self) {
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    /// The blocks, with the entry first.
    pub fn blocks(self) -> Vec<Block> {
        let first = unsafe { LLVMGetFirstBasicBlock(self.0) };
        list(first, LLVMGetNextBasicBlock).into_iter().map(Block).collect()
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        let of_block = |block: Block| {
            list(unsafe { LLVMGetFirstInstruction(block.0) }, LLVMGetNextInstruction)
        };
        self.blocks().into_iter().flat_map(of_block).map(Instruction)
    }

    /// Every call of this function.
    pub fn calls(self) -> Vec<Instruction> {
        let uses = list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        let users = uses.into_iter().map(|site| unsafe { LLVMIsACallInst(LLVMGetUser(site)) });
        users.filter(|user| !user.is_null()).map(Instruction).collect()
    }
}

impl Block {
    pub fn function(self) -> Function {
        Function(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn successors(self) -> Vec<Self> {
        unsafe {
            let branch = LLVMGetBasicBlockTerminator(self.0);
            (0..LLVMGetNumSuccessors(branch)).map(|i| Self(LLVMGetSuccessor(branch, i))).collect()
        }
    }

    /// Attaches one `llvm.loop` property to the loop that `latches` branch back to the top of.
    pub fn annotate_loop(latches: &[Self], property: &str, value: Option<u64>) {
        unsafe {
            let context = context(latches[0].function().0);
            let node = |items: &mut [LLVMMetadataRef]| {
                LLVMMDNodeInContext2(context, items.as_mut_ptr(), items.len())
            };
            let mut items =
                vec![LLVMMDStringInContext2(context, property.as_ptr().cast(), property.len())];
            let number =
                |n| LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), n, 0));
            items.extend(value.map(number));
            // A loop's node has itself as its first operand.
            let itself = LLVMTemporaryMDNode(context, null_mut(), 0);
            let identity = node(&mut [itself, node(&mut items)]);
            LLVMMetadataReplaceAllUsesWith(itself, identity);
            let kind = LLVMGetMDKindIDInContext(context, c"llvm.loop".as_ptr(), 9);
            for latch in latches {
                let branch = LLVMGetBasicBlockTerminator(latch.0);
                LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(context, identity));
            }
        }
    }
}

impl Instruction {
    pub fn opcode(self) -> Opcode {
        unsafe { LLVMGetInstructionOpcode(self.0) }
    }

    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    /// The width of the result, if that is an `f32` or an `f64`.
    pub fn float_width(self) -> Option<u32> {
        match unsafe { LLVMGetTypeKind(LLVMTypeOf(self.0)) } {
            LLVMTypeKind::LLVMFloatTypeKind => Some(32),
            LLVMTypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Whether this calls inline assembly, or a function through a pointer.
    pub fn is_opaque_call(self) -> bool {
        self.opcode() == Opcode::LLVMCall
            && unsafe { LLVMIsAFunction(LLVMGetCalledValue(self.0)).is_null() }
    }

    pub fn add_call_attribute(self, name: &str) {
        let attribute = attribute(self.0, name);
        unsafe { LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute) }
    }

    pub fn remove_call_attribute(self, name: &str) {
        let kind = attribute_kind(name);
        unsafe { LLVMRemoveCallSiteEnumAttribute(self.0, LLVMAttributeFunctionIndex, kind) }
    }

    /// An operand that is a literal integer.
    pub fn constant_operand(self, index: u32) -> Option<u64> {
        unsafe {
            let operand = LLVMIsAConstantInt(LLVMGetOperand(self.0, index));
            (!operand.is_null()).then(|| LLVMConstIntGetZExtValue(operand))
        }
    }

    /// Which of its function's parameters an operand is.
    pub fn parameter_operand(self, index: u32) -> Option<u32> {
        let function = self.block().function().0;
        unsafe {
            let operand = LLVMGetOperand(self.0, index);
            (0..LLVMCountParams(function)).find(|&i| LLVMGetParam(function, i) == operand)
        }
    }

    pub fn allow_fusion(self) {
        unsafe {
            LLVMSetFastMathFlags(self.0, LLVMGetFastMathFlags(self.0) | LLVMFastMathAllowContract)
        }
    }

    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Erases this instruction, whose result becomes the address of `global`.
    pub fn replace_with_address(self, global: Global) {
        unsafe {
            LLVMReplaceAllUsesWith(self.0, LLVMConstPointerCast(global.0, LLVMTypeOf(self.0)))
        };
        self.erase();
    }

    /// Erases this binary operation, in favour of a call with the same operands.
    pub fn replace_with_call(self, function: Function) {
        unsafe {
            let builder = LLVMCreateBuilderInContext(context(self.0));
            LLVMPositionBuilderBefore(builder, self.0);
            let operands = &mut [LLVMGetOperand(self.0, 0), LLVMGetOperand(self.0, 1)];
            let ty = LLVMGlobalGetValueType(function.0);
            let call =
                LLVMBuildCall2(builder, ty, function.0, operands.as_mut_ptr(), 2, c"".as_ptr());
            LLVMInstructionSetDebugLoc(call, LLVMInstructionGetDebugLoc(self.0));
            LLVMReplaceAllUsesWith(self.0, call);
        }
        self.erase();
    }
}
