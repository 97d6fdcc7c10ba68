//! Opens NVIDIA's driver library.

use libloading::Library;
use std::{env, error::Error, ffi::c_void, ptr::NonNull, sync::LazyLock};

const NAME: &str = "libcuda.so.1";

/// Names a file to open in place of the one that the loader would find.
const PATH_VARIABLE: &str = "CUDA_SAMPLES_LIBCUDA";

pub enum Unopened {
    Absent,
    /// It is there, and this is what the loader says against it.
    Broken(String),
}

static LIBRARY: LazyLock<Result<Library, Unopened>> = LazyLock::new(|| {
    let name = env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty());
    let name = name.unwrap_or_else(|| NAME.into());
    // SAFETY: the driver library is made to be opened at any time, and it is never closed.
    unsafe { Library::new(&name) }.map_err(|error| {
        let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        let not_found = format!("{}: cannot open shared object file: No such file", name.display());
        if reason.starts_with(&not_found) { Unopened::Absent } else { Unopened::Broken(reason) }
    })
});

pub fn open() -> Result<&'static Library, &'static Unopened> {
    LIBRARY.as_ref()
}

/// The address of one of the library's functions.
pub fn function(name: &str) -> Option<NonNull<c_void>> {
    // SAFETY: the symbol is read as an address and nothing more.
    let symbol = unsafe { open().ok()?.get::<*mut c_void>(name) };
    NonNull::new(*symbol.ok()?)
}
