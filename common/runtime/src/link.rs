//! The driver's JIT linker, and the device runtime that it links to kernels which launch others.

use crate::{Error, Gpu, Result, error::check};
use diagnosis::toolkit;
use driver::sys::{self, CUjit_option, CUjitInputType as Input, CUlinkState, CUmodule};
use std::{
    env,
    ffi::{CStr, c_void},
    fs,
    path::PathBuf,
    ptr,
};

const ARCHIVE: &str = "libcudadevrt.a";
const VARIABLE: &str = "CUDA_SAMPLES_CUDADEVRT";
/// The first whose device runtime has the functions that `launch_child!` calls.
const FIRST_CUDA: (u32, u32) = (12, 0);
const LOG_BYTES: usize = 16 * 1024;

/// Whether a module launches kernels from the device.
pub fn needs_device_runtime(ptx: &str) -> bool {
    ptx.contains("__cudaCDP2")
}

struct Link(CUlinkState);

impl Link {
    fn add(&self, kind: Input, bytes: &[u8]) -> Result {
        let (data, none) = (bytes.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: the driver only reads the bytes, and keeps a copy. There are no options.
        check(unsafe {
            sys::cuLinkAddData_v2(
                self.0,
                kind,
                data,
                bytes.len(),
                ptr::null(),
                0,
                none,
                none.cast(),
            )
        })
    }

    fn load(&self) -> Result<CUmodule> {
        let (mut image, mut bytes, mut module, none) =
            (ptr::null_mut(), 0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: those are out-parameters, and the image lasts as long as the link.
        unsafe {
            check(sys::cuLinkComplete(self.0, &mut image, &mut bytes))?;
            check(sys::cuModuleLoadDataEx(&mut module, image, 0, none, none.cast()))?;
        }
        Ok(module)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        unsafe { sys::cuLinkDestroy(self.0) };
    }
}

impl Gpu {
    /// Makes room for this many launches from the device that have not ended, beyond the driver's usual 2048.
    pub fn reserve_child_launches(&self, count: usize) -> Result {
        let (_entered, limit) =
            (self.enter()?, sys::CUlimit::CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT);
        // SAFETY: it only changes a setting.
        check(unsafe { sys::cuCtxSetLimit(limit, count.saturating_add(2048)) })
    }

    /// Links and loads, in the current context, modules that are ready for this device.
    pub(crate) fn link_texts(&self, texts: &[&str]) -> Result<CUmodule> {
        // The emulator has the device runtime's functions built in.
        let needs_archive =
            !self.info().is_emulator && texts.iter().any(|ptx| needs_device_runtime(ptx));
        let archive = needs_archive.then(|| self.device_runtime()).transpose()?;
        let mut log = vec![0u8; LOG_BYTES + 1];
        let mut keys = [
            CUjit_option::CU_JIT_GENERATE_LINE_INFO,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let number = ptr::without_provenance_mut::<c_void>;
        let (mut values, mut state) =
            ([number(1), log.as_mut_ptr().cast(), number(LOG_BYTES)], ptr::null_mut());
        // SAFETY: there are three options, which outlive the link, as does the log.
        check(unsafe {
            sys::cuLinkCreate_v2(3, keys.as_mut_ptr(), values.as_mut_ptr(), &mut state)
        })?;
        let link = Link(state);
        let loaded = (texts.iter())
            .try_for_each(|ptx| link.add(Input::CU_JIT_INPUT_PTX, &[ptx.as_bytes(), &[0]].concat()))
            .and_then(|()| {
                archive.iter().try_for_each(|(_, it)| link.add(Input::CU_JIT_INPUT_LIBRARY, it))
            })
            .and_then(|()| link.load());
        drop(link);
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        let advice = archive.map_or(String::new(), |(path, _)| {
            format!("{} was linked in. If it is not of this driver's CUDA, set {VARIABLE} to one that is.", path.display())
        });
        let module = loaded.map_err(|error| error.with_lines(&log).with_lines(&advice))?;
        driver::keep_kernel_notes(module, &texts.join("\n"));
        Ok(module)
    }

    /// The archive's path and bytes.
    fn device_runtime(&self) -> Result<(PathBuf, Vec<u8>)> {
        self.require_cuda(FIRST_CUDA, "launches from the device")?;
        let (major, minor) = self.info().driver_version()?;
        let given = env::var_os(VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let path = given.or_else(|| {
            toolkit::folders("cuda_runtime", major)
                .map(|it| it.join(ARCHIVE))
                .find(|it| it.is_file())
        });
        let install = match (major, minor) {
            // pip's packages of these lack it.
            (12, ..9) => format!("conda install -c conda-forge cuda-cudart-static=12.{minor}"),
            (12, _) => format!("pip install 'nvidia-cuda-runtime-cu12==12.{minor}.*'"),
            _ => format!("pip install 'nvidia-cuda-runtime=={major}.{minor}.*'"),
        };
        let path = path.ok_or_else(|| {
            Error::waived(format!(
                "a launch from the device needs NVIDIA's {ARCHIVE}, which was not found\n\
                 A CUDA toolkit has it, and so does `{install}`. \
                 If it is somewhere unusual, set {VARIABLE} to the file."
            ))
        })?;
        let bytes = fs::read(&path).map_err(|why| {
            Error::new(format!("cannot read {ARCHIVE} at {}: {why}", path.display()))
        })?;
        Ok((path, bytes))
    }
}
