//! Owns one of a library's opaque objects.

use gpu_runtime::{Gpu, Result};
use std::{ffi::c_void, ptr};

/// A library's handle or descriptor, as its functions take it.
pub type Raw = *mut c_void;

/// A [`Raw`] that is destroyed when this is dropped, on the device where it was made.
#[derive(Debug)]
pub struct Handle<'gpu> {
    pub(crate) gpu: &'gpu Gpu,
    raw: Raw,
    destroy: unsafe fn(Raw) -> Result,
}

impl<'gpu> Handle<'gpu> {
    /// `create` gets an out-parameter.
    ///
    /// # Safety
    /// If `create` succeeds, it must be sound to call `destroy` once on what it has written.
    pub unsafe fn new(
        gpu: &'gpu Gpu,
        create: impl FnOnce(*mut Raw) -> Result,
        destroy: unsafe fn(Raw) -> Result,
    ) -> Result<Self> {
        let (_entered, mut raw) = (gpu.enter()?, ptr::null_mut());
        create(&mut raw).map(|()| Self { gpu, raw, destroy })
    }

    /// What the library's functions take.
    pub fn raw(&self) -> Raw {
        self.raw
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // SAFETY: as `new`'s caller promised.
        let _ = self.gpu.enter().and_then(|_entered| unsafe { (self.destroy)(self.raw) });
    }
}
