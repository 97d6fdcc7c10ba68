//! The meanings of result codes.

use crate::{Code, forward::Entry};
use std::{
    ffi::{CStr, c_char},
    ptr,
};

/// The driver's own words for a code, if there is a driver and it has any.
pub fn meaning(code: Code) -> Option<&'static CStr> {
    // SAFETY: this is the function's signature, with integers for the enums.
    static REAL: Entry<unsafe extern "C" fn(Code, *mut *const c_char) -> Code> =
        unsafe { Entry::new("cuGetErrorString") };
    let (real, mut text) = (REAL.get()?, ptr::null());
    // SAFETY: on success the driver leaves the address of a static string in `text`.
    unsafe {
        (real(code, &mut text) == Code::SUCCESS && !text.is_null()).then(|| CStr::from_ptr(text))
    }
}
