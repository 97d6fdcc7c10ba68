//! Adds instructions and functions.

use super::{Function, Instruction, Ordering, Value, value::context};
use llvm_sys::{LLVMInlineAsmDialect, LLVMTypeKind, core::*, debuginfo::*, prelude::*};
use std::{ffi::CStr, ptr::null_mut};

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

struct Builder(LLVMBuilderRef);

impl Builder {
    /// Inserts before `place`, at the source position of `origin`.
    fn before(place: LLVMValueRef, origin: Instruction) -> Self {
        unsafe {
            let builder = LLVMCreateBuilderInContext(context(place));
            LLVMPositionBuilderBefore(builder, place);
            LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(origin.0));
            Self(builder)
        }
    }

    fn in_new_block(function: Function) -> Self {
        unsafe {
            let context = context(function.0);
            let builder = LLVMCreateBuilderInContext(context);
            let block = LLVMAppendBasicBlockInContext(context, function.0, UNNAMED);
            LLVMPositionBuilderAtEnd(builder, block);
            Self(builder)
        }
    }

    fn call(&self, function: Function, arguments: &[Value]) -> LLVMValueRef {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (start, count) = (arguments.as_mut_ptr(), arguments.len() as u32);
        unsafe {
            let ty = LLVMGlobalGetValueType(function.0);
            LLVMBuildCall2(self.0, ty, function.0, start, count, UNNAMED)
        }
    }

    fn return_with(&self, result: LLVMValueRef) {
        unsafe {
            match LLVMGetTypeKind(LLVMTypeOf(result)) {
                LLVMTypeKind::LLVMVoidTypeKind => LLVMBuildRetVoid(self.0),
                _ => LLVMBuildRet(self.0, result),
            }
        };
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}

impl Instruction {
    /// Erases this operation, in favour of a call with the same operands.
    pub fn replace_with_call(self, function: Function) {
        let call = Builder::before(self.0, self).call(function, &self.result().operands());
        unsafe { LLVMReplaceAllUsesWith(self.0, call) };
        self.erase();
    }

    /// Erases this call, in favour of a pointer to the global memory at the address that it is given.
    pub fn replace_with_global_pointer(self) {
        unsafe {
            let builder = Builder::before(self.0, self);
            let global = LLVMPointerTypeInContext(context(self.0), 1);
            let pointer = LLVMBuildIntToPtr(builder.0, self.operand(0).0, global, UNNAMED);
            let generic = LLVMBuildAddrSpaceCast(builder.0, pointer, LLVMTypeOf(self.0), UNNAMED);
            LLVMReplaceAllUsesWith(self.0, generic);
        }
        self.erase();
    }

    /// Erases this call, in favour of a load of its result through its argument.
    pub fn replace_with_unordered_load(self) -> Self {
        let load = unsafe {
            let builder = Builder::before(self.0, self);
            let load = LLVMBuildLoad2(builder.0, LLVMTypeOf(self.0), self.operand(0).0, UNNAMED);
            LLVMSetOrdering(load, Ordering::LLVMAtomicOrderingUnordered);
            LLVMReplaceAllUsesWith(self.0, load);
            load
        };
        self.erase();
        Self(load)
    }

    /// Erases this call, in favour of a store of its second argument through its first.
    pub fn replace_with_unordered_store(self) {
        unsafe {
            let builder = Builder::before(self.0, self);
            let store = LLVMBuildStore(builder.0, self.operand(1).0, self.operand(0).0);
            LLVMSetOrdering(store, Ordering::LLVMAtomicOrderingUnordered);
        }
        self.erase();
    }

    /// Erases this instruction, in favour of empty assembly that no access is moved across.
    pub fn replace_with_compiler_barrier(self) {
        let (clobber, dialect) = ("~{memory}", LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        unsafe {
            let ty = LLVMFunctionType(LLVMVoidTypeInContext(context(self.0)), null_mut(), 0, 0);
            let (start, length) = (clobber.as_ptr().cast(), clobber.len());
            let asm = LLVMGetInlineAsm(ty, UNNAMED, 0, start, length, 1, 0, dialect, 0);
            LLVMBuildCall2(Builder::before(self.0, self).0, ty, asm, null_mut(), 0, UNNAMED);
        }
        self.erase();
    }

    pub fn add_fence_before(self, ordering: Ordering) {
        unsafe { LLVMBuildFence(Builder::before(self.0, self).0, ordering, 0, UNNAMED) };
    }

    pub fn add_fence_after(self, ordering: Ordering) {
        unsafe {
            let builder = Builder::before(LLVMGetNextInstruction(self.0), self);
            LLVMBuildFence(builder.0, ordering, 0, UNNAMED);
        }
    }

    /// Passes the result through `freeze`, which changes nothing but hides how it was computed.
    pub fn freeze(self) {
        unsafe {
            let builder = Builder::before(LLVMGetNextInstruction(self.0), self);
            let frozen = LLVMBuildFreeze(builder.0, self.0, UNNAMED);
            LLVMReplaceAllUsesWith(self.0, frozen);
            LLVMSetOperand(frozen, 0, self.0);
        }
    }

    /// A new function that does to its parameters what this does to its operands.
    pub fn outlined(self) -> Function {
        unsafe {
            let operands = self.result().operands();
            let mut types: Vec<_> = operands.iter().map(|operand| LLVMTypeOf(operand.0)).collect();
            let ty =
                LLVMFunctionType(LLVMTypeOf(self.0), types.as_mut_ptr(), types.len() as u32, 0);
            let function = self.block().function().add_inlined_neighbour(ty);
            let copy = LLVMInstructionClone(self.0);
            LLVMInstructionSetDebugLoc(copy, null_mut());
            (0..).zip(function.parameters()).for_each(|(i, it)| LLVMSetOperand(copy, i, it.0));
            let builder = Builder::in_new_block(function);
            LLVMInsertIntoBuilder(builder.0, copy);
            builder.return_with(copy);
            function
        }
    }
}

impl Function {
    /// A new function that calls this one if the intrinsic `test` holds for a parameter, and else `other`.
    pub fn or_else(self, other: Self, test: &CStr, parameter: u32) -> Self {
        unsafe {
            let function = self.add_inlined_neighbour(LLVMGlobalGetValueType(self.0));
            let parameters = function.parameters();
            let entry = Builder::in_new_block(function);
            let [yes, no] = [self, other].map(|callee| {
                let arm = Builder::in_new_block(function);
                arm.return_with(arm.call(callee, &parameters));
                LLVMGetInsertBlock(arm.0)
            });
            let id = LLVMLookupIntrinsicID(test.as_ptr(), test.count_bytes());
            let test = LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(self.0), id, null_mut(), 0);
            let holds = entry.call(Self(test), &[parameters[parameter as usize]]);
            LLVMBuildCondBr(entry.0, holds, yes, no);
            function
        }
    }

    fn parameters(self) -> Vec<Value> {
        let count = unsafe { LLVMCountParams(self.0) };
        (0..count).map(|index| Value(unsafe { LLVMGetParam(self.0, index) })).collect()
    }

    /// An empty function in the same module, which the `always-inline` pass will inline and erase.
    fn add_inlined_neighbour(self, ty: LLVMTypeRef) -> Self {
        unsafe {
            let function = LLVMAddFunction(LLVMGetGlobalParent(self.0), c"outlined".as_ptr(), ty);
            Self(function).add_attribute("alwaysinline");
            Self(function).make_internal();
            Self(function)
        }
    }
}
