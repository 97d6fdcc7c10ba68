//! A module of LLVM IR, with the NVPTX code generator that it is meant for.

use super::{Function, Global, c_string, list, text};
use anyhow::{Result, bail, ensure};
use llvm_sys::{
    LLVMLinkage, analysis::*, bit_reader::LLVMParseBitcodeInContext2,
    bit_writer::LLVMWriteBitcodeToFile, core::*, error::LLVMGetErrorMessage, prelude::*,
    support::LLVMParseCommandLineOptions, target::*, target_machine::*,
    transforms::pass_builder::*,
};
use std::{
    ffi::{CStr, c_char},
    fs,
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr::null_mut,
};

pub struct Module {
    pub(super) raw: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
}

impl Module {
    /// Reads a bitcode file. `flags` are LLVM's own command-line options, which are process-wide.
    pub fn read(bitcode: &Path, cpu: &str, features: &str, flags: &[&CStr]) -> Result<Self> {
        let bitcode = fs::read(bitcode)?;
        let flags: Vec<_> = [c"link"].iter().chain(flags).map(|flag| flag.as_ptr()).collect();
        let triple = c"nvptx64-nvidia-cuda".as_ptr();
        let (mut raw, mut target) = (null_mut(), null_mut());
        unsafe {
            LLVMInitializeNVPTXTargetInfo();
            LLVMInitializeNVPTXTarget();
            LLVMInitializeNVPTXTargetMC();
            LLVMInitializeNVPTXAsmPrinter();
            LLVMParseCommandLineOptions(flags.len() as i32, flags.as_ptr(), c"".as_ptr());
            check(|error| LLVMGetTargetFromTriple(triple, &mut target, error))?;
            let machine = LLVMCreateTargetMachine(
                target,
                triple,
                c_string(cpu).as_ptr(),
                c_string(features).as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
                LLVMRelocMode::LLVMRelocDefault,
                LLVMCodeModel::LLVMCodeModelDefault,
            );
            let (start, name) = (bitcode.as_ptr().cast(), c"kernels".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bitcode.len(), name);
            let failed = LLVMParseBitcodeInContext2(LLVMContextCreate(), buffer, &mut raw);
            ensure!(failed == 0, "LLVM cannot read rustc's bitcode");
            Ok(Self { raw, machine })
        }
    }

    pub fn functions(&self) -> Vec<Function> {
        let first = unsafe { LLVMGetFirstFunction(self.raw) };
        list(first, LLVMGetNextFunction).into_iter().map(Function).collect()
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        let function = unsafe { LLVMGetNamedFunction(self.raw, c_string(name).as_ptr()) };
        (!function.is_null()).then_some(Function(function))
    }

    pub fn globals(&self) -> Vec<Global> {
        let first = unsafe { LLVMGetFirstGlobal(self.raw) };
        list(first, LLVMGetNextGlobal).into_iter().map(Global).collect()
    }

    /// Adds an array of bytes that the optimiser may assume nothing about. Without a size it is only
    /// declared, which in shared memory means the bytes that the launch asks for.
    pub fn add_bytes(&self, name: &str, size: Option<u64>, alignment: u32, space: u32) -> Global {
        unsafe {
            let byte = LLVMInt8TypeInContext(LLVMGetModuleContext(self.raw));
            let ty = LLVMArrayType2(byte, size.unwrap_or(0));
            let global = LLVMAddGlobalInAddressSpace(self.raw, ty, c_string(name).as_ptr(), space);
            LLVMSetAlignment(global, alignment);
            if size.is_some() {
                LLVMSetInitializer(global, LLVMGetUndef(ty));
                LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage);
                LLVMSetExternallyInitialized(global, 1);
            }
            Global(global)
        }
    }

    /// Runs a pipeline written as for `opt -passes=`.
    pub fn optimise(&mut self, passes: &CStr) -> Result<()> {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, passes.as_ptr(), self.machine, options);
            if !error.is_null() {
                bail!("{}", CStr::from_ptr(LLVMGetErrorMessage(error)).to_string_lossy());
            }
        }
        Ok(())
    }

    pub fn write_ir(&self, path: &Path) -> Result<()> {
        let path = c_string(path.as_os_str().as_bytes());
        check(|error| unsafe { LLVMPrintModuleToFile(self.raw, path.as_ptr(), error) })
    }

    pub fn write_bitcode(&self, path: &Path) -> Result<()> {
        let name = c_string(path.as_os_str().as_bytes());
        let failed = unsafe { LLVMWriteBitcodeToFile(self.raw, name.as_ptr()) };
        ensure!(failed == 0, "cannot write {}", path.display());
        Ok(())
    }

    pub fn into_ptx(self) -> Result<String> {
        let (action, kind) = (
            LLVMVerifierFailureAction::LLVMReturnStatusAction,
            LLVMCodeGenFileType::LLVMAssemblyFile,
        );
        let mut buffer = null_mut();
        unsafe {
            check(|error| LLVMVerifyModule(self.raw, action, error))?;
            check(|error| {
                LLVMTargetMachineEmitToMemoryBuffer(
                    self.machine,
                    self.raw,
                    kind,
                    error,
                    &mut buffer,
                )
            })?;
            Ok(text(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)))
        }
    }
}

/// Calls a function that returns true on failure and leaves a message behind.
fn check(call: impl FnOnce(*mut *mut c_char) -> LLVMBool) -> Result<()> {
    let mut message = null_mut();
    if call(&mut message) != 0 {
        bail!("LLVM: {}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
    }
    Ok(())
}
