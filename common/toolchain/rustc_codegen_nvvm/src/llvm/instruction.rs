//! Reads and changes single instructions.

use super::{
    Block, Function, Global, Opcode, Ordering, Value,
    value::{attribute, attribute_kind},
};
use llvm_sys::{
    LLVMAtomicRMWBinOp, LLVMAttributeFunctionIndex, LLVMFastMathAllowContract, core::*, prelude::*,
    target::*,
};

#[derive(Clone, Copy)]
pub struct Instruction(pub(super) LLVMValueRef);

impl Instruction {
    pub fn opcode(self) -> Opcode {
        unsafe { LLVMGetInstructionOpcode(self.0) }
    }

    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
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

    pub fn result(self) -> Value {
        Value(self.0)
    }

    pub fn operand(self, index: u32) -> Value {
        Value(unsafe { LLVMGetOperand(self.0, index) })
    }

    /// The function that this calls by name.
    pub fn callee(self) -> Option<Function> {
        let called = || Value(unsafe { LLVMGetCalledValue(self.0) }).as_function();
        (self.opcode() == Opcode::LLVMCall).then(called).flatten()
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_opaque_call() && unsafe { LLVMIsAInlineAsm(LLVMGetCalledValue(self.0)).is_null() }
    }

    /// Whether this `trunc` is known to cut off only zeros.
    pub fn keeps_unsigned_value(self) -> bool {
        unsafe { LLVMGetNUW(self.0) != 0 }
    }

    /// The bytes of stack that this reserves.
    pub fn stack_bytes(self) -> u64 {
        if self.opcode() != Opcode::LLVMAlloca {
            return 0;
        }
        unsafe {
            let layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.block().function().0));
            let each = LLVMABISizeOfType(layout, LLVMGetAllocatedType(self.0));
            each * self.constant_operand(0).unwrap_or(1)
        }
    }

    /// The orderings of an atomic access or a fence. A compare-and-swap has two.
    pub fn orderings(self) -> Vec<Ordering> {
        use Opcode::*;
        let mut all = unsafe {
            match self.opcode() {
                LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMFence => vec![LLVMGetOrdering(self.0)],
                LLVMAtomicCmpXchg => vec![
                    LLVMGetCmpXchgSuccessOrdering(self.0),
                    LLVMGetCmpXchgFailureOrdering(self.0),
                ],
                _ => Vec::new(),
            }
        };
        all.retain(|&ordering| ordering != Ordering::LLVMAtomicOrderingNotAtomic);
        all
    }

    /// Makes this access atomic, with the `Relaxed` ordering.
    pub fn make_relaxed(self) {
        let relaxed = Ordering::LLVMAtomicOrderingMonotonic;
        unsafe {
            if self.opcode() == Opcode::LLVMAtomicCmpXchg {
                LLVMSetCmpXchgSuccessOrdering(self.0, relaxed);
                LLVMSetCmpXchgFailureOrdering(self.0, relaxed);
            } else {
                LLVMSetOrdering(self.0, relaxed);
            }
        }
    }

    /// Makes this load or store an ordinary one.
    pub fn make_plain(self) {
        unsafe { LLVMSetOrdering(self.0, Ordering::LLVMAtomicOrderingNotAtomic) }
    }

    pub fn is_atomic_nand(self) -> bool {
        self.opcode() == Opcode::LLVMAtomicRMW
            && unsafe { LLVMGetAtomicRMWBinOp(self.0) }
                == LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpNand
    }

    /// Whether this is a fence that binds only the compiler.
    pub fn is_compiler_fence(self) -> bool {
        self.opcode() == Opcode::LLVMFence && unsafe { LLVMIsAtomicSingleThread(self.0) != 0 }
    }
}
