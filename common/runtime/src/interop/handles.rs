//! Converts between `cust`'s types and the driver's handles, which `cust` keeps private.
//!
//! The types are not `repr(transparent)`, and need not be. In the one version of `cust` that we build
//! with, each has the handle as its only field with a size. A struct that is no larger than such a
//! field has it at offset 0, whatever its `repr`, and the compiler checks those sizes here.

use cust::{event::Event, function::Function, module::Module, stream::Stream, sys};
use std::mem;

/// # Safety
/// The type's only field with a size is a pointer with the meaning of a `Handle`.
pub unsafe trait Wrapper: Sized {
    type Handle: Copy;
    const IS_ONLY_ITS_HANDLE: () = assert!(size_of::<Self>() == size_of::<Self::Handle>());
}

macro_rules! wrappers {
    ($($wrapper:ty: $handle:ty,)*) => {$(
        // SAFETY: so it is declared in cust 0.3.2, which the manifest pins.
        unsafe impl Wrapper for $wrapper {
            type Handle = $handle;
        }
    )*};
}

wrappers! {
    Event: sys::CUevent,
    Function<'_>: driver::sys::CUfunction,
    Module: driver::sys::CUmodule,
    Stream: sys::CUstream,
}

pub fn of<W: Wrapper>(wrapper: &W) -> W::Handle {
    let () = W::IS_ONLY_ITS_HANDLE;
    // SAFETY: all of its bytes are the handle.
    unsafe { mem::transmute_copy(wrapper) }
}

/// # Safety
/// The handle must be live. If the wrapper destroys it when dropped, nothing else may.
pub unsafe fn wrap<W: Wrapper>(handle: W::Handle) -> W {
    let () = W::IS_ONLY_ITS_HANDLE;
    // SAFETY: as above.
    unsafe { mem::transmute_copy(&handle) }
}
