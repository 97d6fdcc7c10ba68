//! The path of one call to the driver and back.

use crate::{Code, emulated, failure};
use diagnosis::library::{self, Unopened};
use std::sync::OnceLock;

/// One driver function, of the pointer type `F`, looked up when it is first called.
pub struct Entry<F> {
    name: &'static str,
    in_libcuda: OnceLock<Option<F>>,
    in_emulator: OnceLock<Option<F>>,
}

impl<F: Copy> Entry<F> {
    /// # Safety
    /// `F` must be the pointer type of the driver's function `name`.
    pub const unsafe fn new(name: &'static str) -> Self {
        Self { name, in_libcuda: OnceLock::new(), in_emulator: OnceLock::new() }
    }

    pub fn get(&self) -> Option<F> {
        let (function, find): (_, fn(&str) -> _) = match emulated::is_emulated() {
            true => (&self.in_emulator, emulated::function),
            false => (&self.in_libcuda, library::function),
        };
        *function.get_or_init(|| {
            // SAFETY: `new`'s caller vouched for the type.
            find(self.name).map(|address| unsafe { std::mem::transmute_copy(&address) })
        })
    }

    /// Makes the call and records a failure.
    pub fn call(&self, call: impl FnOnce(F) -> Code) -> Code {
        let (code, detail) = match self.get() {
            Some(function) => (call(function), emulated::take_explanation()),
            None => absence(),
        };
        if code != Code::SUCCESS {
            failure::record(self.name, code, detail);
        }
        code
    }
}

fn absence() -> (Code, Option<String>) {
    if emulated::is_emulated() {
        let detail = "the emulator does not have this function";
        return (Code::CUDA_ERROR_NOT_SUPPORTED, Some(detail.into()));
    }
    if library::version().is_some_and(|version| version < diagnosis::OLDEST_CUDA) {
        return (Code::NEEDS_NEWER_DRIVER, None);
    }
    let (code, detail) = match library::open() {
        Ok(_) => (Code::CUDA_ERROR_NOT_FOUND, "the driver library has no such function"),
        Err(Unopened::Absent) => (Code::CUDA_ERROR_NO_DEVICE, "there is no driver library"),
        Err(Unopened::Broken(why)) => (Code::CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, &**why),
    };
    (code, Some(detail.to_owned()))
}
