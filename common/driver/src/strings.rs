//! The names and meanings of result codes.
//!
//! These two functions never fail, because `cust` panics while printing an error if they do.

use crate::{
    Code,
    forward::{Entry, forward},
};
use cust_raw::CUresult;
use std::{
    ffi::{CStr, c_char},
    ptr,
};

forward! {
    cuGetErrorName(error: CUresult, text: *mut *const c_char) |_entry| {
        // SAFETY: the caller passes a place for the answer.
        unsafe { answer(Code::from(error).name(), text) }
    };
    cuGetErrorString(error: CUresult, text: *mut *const c_char) |_entry| {
        let code = Code::from(error);
        // SAFETY: the caller passes a place for the answer.
        unsafe { answer(meaning(code).or(code.name()), text) }
    };
}

/// # Safety
/// `place` must be null or writable.
unsafe fn answer(text: Option<&'static CStr>, place: *mut *const c_char) -> CUresult {
    // SAFETY: as the caller promises.
    let Some(place) = (unsafe { place.as_mut() }) else {
        return CUresult::CUDA_ERROR_INVALID_VALUE;
    };
    *place = text.unwrap_or(c"unknown error").as_ptr();
    CUresult::CUDA_SUCCESS
}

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
