//! Compiles CUDA C++ to a module, with NVRTC.

use cuda_libraries::{Handle, NVRTC, Raw, functions};
use cust::module::Module;
use sdk::{Error, ErrorKind, Gpu, Result};
use std::{
    ffi::{CString, c_char, c_int},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr,
};

functions! {
    NVRTC;
    fn nvrtcGetNumSupportedArchs(count: *mut c_int);
    fn nvrtcGetSupportedArchs(targets: *mut u32);
    fn nvrtcCreateProgram(program: *mut Raw, source: *const c_char, name: *const c_char, headers: c_int, texts: *const u8, names: *const u8);
    fn nvrtcDestroyProgram(program: *mut Raw);
    fn nvrtcCompileProgram(program: Raw, count: c_int, options: *const *const c_char);
    fn nvrtcGetProgramLogSize(program: Raw, bytes: *mut usize);
    fn nvrtcGetProgramLog(program: Raw, log: *mut u8);
    fn nvrtcGetPTXSize(program: Raw, bytes: *mut usize);
    fn nvrtcGetPTX(program: Raw, ptx: *mut u8);
    fn nvrtcGetCUBINSize(program: Raw, bytes: *mut usize);
    fn nvrtcGetCUBIN(program: Raw, cubin: *mut u8);
}

/// The newest of NVRTC's targets that a card can run, such as 86 for `sm_86`.
fn target_for(card: u32) -> Result<u32> {
    let mut count = 0;
    // SAFETY: `count` is an out-parameter.
    unsafe { nvrtcGetNumSupportedArchs(&mut count) }?;
    let mut targets = vec![0; count as usize];
    // SAFETY: there is room for that many.
    unsafe { nvrtcGetSupportedArchs(targets.as_mut_ptr()) }?;
    let newest = targets.into_iter().filter(|&target| target <= card).max();
    newest.ok_or_else(|| NVRTC.mismatch(format!("it cannot compile for sm_{card}")))
}

/// `path` names the `source` in messages, and its `#include "..."`s are looked for beside that, and then in `include`.
pub fn compile(gpu: &Gpu, path: &Path, source: &[u8], include: &[PathBuf]) -> Result<Module> {
    NVRTC.open(gpu)?;
    let (major, minor) = gpu.info().capability;
    let (card, target) = (10 * major + minor, target_for(10 * major + minor)?);
    // Machine code loads even if NVRTC's PTX is newer than the driver. But the emulator, and a card that is newer than
    // NVRTC, need PTX.
    let is_machine_code = target == card && !gpu.info().is_emulator;
    let architecture =
        format!("--gpu-architecture={}_{target}", if is_machine_code { "sm" } else { "compute" });
    let terminated = |text: &[u8]| {
        CString::new(text)
            .map_err(|_| io::Error::other(format!("{path:?} is not text: it has a NUL")))
    };
    let (source, name, architecture) = (
        terminated(source)?,
        terminated(path.as_os_str().as_bytes())?,
        terminated(architecture.as_bytes())?,
    );
    // CUDA's headers lie beside the library's folder in a toolkit and in CUDA 13's Python packages, and in a package
    // of their own in CUDA 12's.
    let library = NVRTC.path()?;
    let of_cuda = ["../include", "../include/cccl", "../../cuda_runtime/include"]
        .map(|it| library.with_file_name(it));
    let folders = include
        .iter()
        .chain(&of_cuda)
        .map(|it| terminated(&[b"-I", it.as_os_str().as_bytes()].concat()));
    let folders = folders.collect::<io::Result<Vec<_>>>()?;
    let options =
        [&*architecture, c"--generate-line-info"].into_iter().chain(folders.iter().map(|it| &**it));
    let options = Vec::from_iter(options.map(|it| it.as_ptr()));

    // SAFETY: the texts are terminated, and each result gets the room that NVRTC has just asked for.
    unsafe {
        let create = |out| {
            nvrtcCreateProgram(out, source.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null())
        };
        let program = Handle::new(gpu, create, |mut program| nvrtcDestroyProgram(&mut program))?;
        let fetch = |size: unsafe fn(Raw, *mut usize) -> Result,
                     get: unsafe fn(Raw, *mut u8) -> Result| {
            let mut len = 0;
            size(program.raw(), &mut len)?;
            let mut bytes = vec![0; len];
            get(program.raw(), bytes.as_mut_ptr()).map(|()| bytes)
        };
        let text = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']).to_owned()
        };

        let compiled = nvrtcCompileProgram(program.raw(), options.len() as c_int, options.as_ptr());
        let log = text(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog)?);
        match compiled {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                return Err(Error::waived(format!("{error}\n{log}")));
            }
            Err(error) => return Err(Error::new(format!("{error}\n{log}"))),
            Ok(()) => log.lines().for_each(|warning| eprintln!("{warning}")),
        }
        match is_machine_code {
            true => Ok(Module::from_cubin(fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN)?, &[])?),
            false => gpu.load(&text(fetch(nvrtcGetPTXSize, nvrtcGetPTX)?)),
        }
    }
}
