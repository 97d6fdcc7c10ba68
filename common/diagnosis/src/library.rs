//! Opens NVIDIA's driver library.

use libloading::Library;
use std::{
    env,
    error::Error,
    ffi::{CStr, c_void},
    mem,
    ptr::NonNull,
    sync::LazyLock,
};

const NAME: &str = "libcuda.so.1";

/// Names a file to open in place of the one that the loader would find.
const PATH_VARIABLE: &str = "CUDA_SAMPLES_LIBCUDA";

/// Why the library is not open.
pub enum Unopened {
    /// There is none.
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

/// The library, which is opened on the first call.
pub fn open() -> Result<&'static Library, &'static Unopened> {
    LIBRARY.as_ref()
}

/// The address of one of the library's functions.
pub fn function(name: &str) -> Option<NonNull<c_void>> {
    // SAFETY: the symbol is read as an address and nothing more.
    let symbol = unsafe { open().ok()?.get::<*mut c_void>(name) };
    NonNull::new(*symbol.ok()?)
}

/// The file that the loader chose.
pub fn path() -> Option<String> {
    file_of(function("cuInit")?)
}

/// The library that has this address.
pub(crate) fn file_of(inside: NonNull<c_void>) -> Option<String> {
    // SAFETY: `dladdr` fills the struct, with a name that lives as long as the library.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(inside.as_ptr(), &mut found) != 0 && !found.dli_fname.is_null();
        is_found.then(|| CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned())
    }
}

/// The CUDA version that it implements, which it tells even if it cannot start.
pub fn cuda_version() -> Option<String> {
    version().map(|(major, minor)| format!("{major}.{minor}"))
}

/// [`cuda_version`] as numbers, major and minor.
pub fn version() -> Option<(u32, u32)> {
    let (address, mut version) = (function("cuDriverGetVersion")?.as_ptr(), 0);
    // SAFETY: this is the function's signature.
    unsafe {
        mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut u32) -> i32>(address)(&mut version)
    };
    (version > 0).then_some((version / 1000, version % 1000 / 10))
}
