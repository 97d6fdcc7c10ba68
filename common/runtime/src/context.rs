//! A device's primary context, and how a call is directed to it.

use crate::{Result, error::check};
use driver::{Emulator, sys};
use std::{ptr, thread};

/// Keeps a device's primary context alive.
#[derive(Debug)]
pub struct Context {
    pub(crate) handle: sys::CUcontext,
    device: sys::CUdevice,
    pub(crate) emulator: Option<Emulator>,
}

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(device: sys::CUdevice, emulator: Option<Emulator>) -> Result<Self> {
        let (_routed, mut handle) = (Routed::to(&emulator), ptr::null_mut());
        // SAFETY: `handle` is an out-parameter.
        check(unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, device) })?;
        Ok(Self { handle, device, emulator })
    }

    /// Directs this thread's calls here from now on.
    pub fn make_current(&self) -> Result {
        driver::route(self.emulator.clone());
        // SAFETY: the context is retained.
        check(unsafe { sys::cuCtxSetCurrent(self.handle) })
    }

    /// Directs this thread's calls here until the guard is dropped.
    pub fn enter(&self) -> Result<Entered> {
        let mut entered = Entered { before: None, _routed: Routed::to(&self.emulator) };
        let mut before = ptr::null_mut();
        // SAFETY: `before` is an out-parameter.
        check(unsafe { sys::cuCtxGetCurrent(&mut before) })?;
        if before != self.handle {
            // SAFETY: the context is retained.
            check(unsafe { sys::cuCtxSetCurrent(self.handle) })?;
            entered.before = Some(before);
        }
        Ok(entered)
    }

    /// Whether this thread's calls go here.
    pub fn is_current(&self) -> Result<bool> {
        Ok(driver::routed() == self.emulator && self.enter()?.before.is_none())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _routed = Routed::to(&self.emulator);
        // SAFETY: `retain` retained it once.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
        // A private emulator is a test's, which must not pass because it never waited for its kernel.
        if self.emulator.is_some()
            && !thread::panicking()
            && let Some(fault) = driver::take_unreported_fault()
        {
            panic!("{fault}");
        }
    }
}

/// Restores the thread's context when it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Entered {
    before: Option<sys::CUcontext>,
    _routed: Routed,
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(before) = self.before {
            // SAFETY: it was this thread's context, or null.
            unsafe { sys::cuCtxSetCurrent(before) };
        }
    }
}

/// Sends this thread's calls to a private emulator, or to the process's driver, until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Routed(Option<Emulator>);

impl Routed {
    pub fn to(emulator: &Option<Emulator>) -> Self {
        Self(driver::route(emulator.clone()))
    }
}

impl Drop for Routed {
    fn drop(&mut self) {
        driver::route(self.0.take());
    }
}
