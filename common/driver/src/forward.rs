//! The path of one call from `cust` to the driver and back.

use crate::{Code, emulated, failure};
use cust_raw::CUresult;
use diagnosis::library::{self, Unopened};
use std::sync::OnceLock;

/// One driver function, of the pointer type `F`, looked up when it is first called.
pub struct Entry<F> {
    name: &'static str,
    function: OnceLock<Option<F>>,
}

impl<F: Copy> Entry<F> {
    /// # Safety
    /// `F` must be the pointer type of the driver's function `name`.
    pub const unsafe fn new(name: &'static str) -> Self {
        Self { name, function: OnceLock::new() }
    }

    pub fn get(&self) -> Option<F> {
        *self.function.get_or_init(|| {
            let find = if emulated::is_started() { emulated::function } else { library::function };
            // SAFETY: `new`'s caller vouched for the type.
            find(self.name).map(|address| unsafe { std::mem::transmute_copy(&address) })
        })
    }

    /// Makes the call and records a failure.
    pub fn call(&self, call: impl FnOnce(F) -> Code) -> CUresult {
        let (code, detail) = match self.get() {
            Some(function) => (call(function), emulated::take_explanation()),
            None => absence(),
        };
        if code == Code::SUCCESS {
            return CUresult::CUDA_SUCCESS;
        }
        failure::record(self.name, code, detail);
        code.for_cust()
    }
}

fn absence() -> (Code, Option<String>) {
    if emulated::is_started() {
        let detail = "the emulator does not have this function";
        return (CUresult::CUDA_ERROR_NOT_SUPPORTED.into(), Some(detail.into()));
    }
    if library::version().is_some_and(|version| version < diagnosis::OLDEST_CUDA) {
        return (Code::NEEDS_NEWER_DRIVER, None);
    }
    let (code, detail) = match library::open() {
        Ok(_) => (CUresult::CUDA_ERROR_NOT_FOUND, "the driver library has no such function"),
        Err(Unopened::Absent) => (CUresult::CUDA_ERROR_NO_DEVICE, "there is no driver library"),
        Err(Unopened::Broken(why)) => (CUresult::CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, &**why),
    };
    (code.into(), Some(detail.to_owned()))
}

/// Defines driver functions. With `|entry| body`, the body takes the place of plain forwarding.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(|$entry:ident| $body:block)?;)*) => {$(
        const _: [unsafe extern "C" fn($($ty),*) -> CUresult; 2] = [cust_raw::$name, $name];

        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            type Real = unsafe extern "C" fn($($ty),*) -> $crate::Code;
            static ENTRY: $crate::forward::Entry<Real> =
                // SAFETY: this is cust_raw's signature, as checked above, with an integer for the enum.
                unsafe { $crate::forward::Entry::new(stringify!($name)) };
            forward!(@body ENTRY ($($argument),*) $($entry $body)?)
        }
    )*};
    (@body $static:ident $arguments:tt) => {
        // SAFETY: the caller's arguments are passed on, and with them the caller's obligations.
        $static.call(|real| unsafe { real $arguments })
    };
    (@body $static:ident $arguments:tt $entry:ident $body:block) => {{
        let $entry = &$static;
        $body
    }};
}

pub(crate) use forward;
