//! A module of LLVM IR, with the NVPTX code generator that it is meant for.

use super::{Function, Global, c_string, list, text};
use anyhow::{Result, bail, ensure};
use llvm_sys::{
    LLVMLinkage,
    analysis::*,
    bit_reader::LLVMParseBitcodeInContext2,
    bit_writer::LLVMWriteBitcodeToFile,
    core::*,
    error::{LLVMErrorRef, LLVMGetErrorMessage},
    prelude::*,
    support::LLVMParseCommandLineOptions,
    target::*,
    target_machine::*,
    transforms::pass_builder::*,
};
use std::{
    ffi::{CStr, CString, c_char},
    fs,
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr::null_mut,
};

pub struct Module {
    pub(super) raw: LLVMModuleRef,
    cpu: CString,
    machine: LLVMTargetMachineRef,
}

impl Module {
    /// Reads a bitcode file. `flags` are LLVM's own command-line options, which are process-wide.
    pub fn read(bitcode: &Path, cpu: &str, flags: &[&CStr]) -> Result<Self> {
        let bitcode = fs::read(bitcode)?;
        // The same LLVM wrote it, so there is nothing to upgrade. The module is verified later, when it is small.
        let fixed = [c"link", c"-disable-auto-upgrade-debug-info"];
        let flags: Vec<_> = fixed.iter().chain(flags).map(|flag| flag.as_ptr()).collect();
        let mut raw = null_mut();
        unsafe {
            LLVMInitializeNVPTXTargetInfo();
            LLVMInitializeNVPTXTarget();
            LLVMInitializeNVPTXTargetMC();
            LLVMInitializeNVPTXAsmPrinter();
            LLVMParseCommandLineOptions(flags.len() as i32, flags.as_ptr(), c"".as_ptr());
            let (start, name) = (bitcode.as_ptr().cast(), c"kernels".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bitcode.len(), name);
            let failed = LLVMParseBitcodeInContext2(LLVMContextCreate(), buffer, &mut raw);
            ensure!(failed == 0, "LLVM cannot read rustc's bitcode");
        }
        Ok(Self { raw, cpu: c_string(cpu), machine: machine(&c_string(cpu), c"")? })
    }

    /// Writes this PTX version, 71 for 7.1, in place of the lowest that has the target.
    pub fn set_ptx_version(&mut self, version: u32) -> Result<()> {
        self.machine = machine(&self.cpu, &c_string(format!("+ptx{version}")))?;
        Ok(())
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
        check_passes(|options| unsafe {
            LLVMRunPasses(self.raw, passes.as_ptr(), self.machine, options)
        })
    }

    /// Runs function passes on one function. Handles into the others stay valid.
    pub fn optimise_function(&self, function: Function, passes: &CStr) -> Result<()> {
        check_passes(|options| unsafe {
            LLVMRunPassesOnFunction(function.0, passes.as_ptr(), self.machine, options)
        })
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

    /// Generates the code, which changes the module for good.
    pub fn emit_ptx(&self) -> Result<String> {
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

fn machine(cpu: &CStr, features: &CStr) -> Result<LLVMTargetMachineRef> {
    let (triple, mut target) = (c"nvptx64-nvidia-cuda".as_ptr(), null_mut());
    unsafe {
        check(|error| LLVMGetTargetFromTriple(triple, &mut target, error))?;
        Ok(LLVMCreateTargetMachine(
            target,
            triple,
            cpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocDefault,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))
    }
}

fn check_passes(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<()> {
    let error = run(unsafe { LLVMCreatePassBuilderOptions() });
    if !error.is_null() {
        bail!("{}", unsafe { CStr::from_ptr(LLVMGetErrorMessage(error)) }.to_string_lossy());
    }
    Ok(())
}

/// Calls a function that returns true on failure and leaves a message behind.
fn check(call: impl FnOnce(*mut *mut c_char) -> LLVMBool) -> Result<()> {
    let mut message = null_mut();
    if call(&mut message) != 0 {
        bail!("LLVM: {}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
    }
    Ok(())
}
