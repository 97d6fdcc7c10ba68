//! What `cust`'s streams lack, or get wrong.

use super::handles;
use crate::{Error, Result, context::Context, raw};
use cust::{
    event::Event,
    stream::{Stream, StreamFlags},
    sys::{self, CUresult, CUstream_flags, CUstreamCaptureStatus},
};
use std::{ffi::c_void, mem::ManuallyDrop, ops::Deref, ptr, sync::Arc};

/// A stream that is destroyed in its own context, whichever is current by then.
#[derive(Debug)]
pub struct OwnStream(ManuallyDrop<Stream>, Arc<Context>);

impl OwnStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let _entered = context.enter()?;
        Ok(Self(ManuallyDrop::new(Stream::new(StreamFlags::DEFAULT, None)?), context.clone()))
    }
}

impl Deref for OwnStream {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        if let Ok(_entered) = self.1.enter() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}

/// More methods for a `cust` stream.
pub trait StreamExt {
    /// A stream that neither waits for the default stream nor holds it up. `Stream::new` drops that flag.
    ///
    /// `cust`'s plain fills and uploads are on the default stream, and may return before they are done.
    fn non_blocking() -> Result<Stream>;

    /// Holds later work back until the latest record of `event` is reached. Unlike `wait_event` it
    /// leaves the event, for other streams to wait for or to be timed.
    fn wait_for(&self, event: &Event) -> Result;

    /// Whether all the work so far is done. It does not wait.
    fn is_finished(&self) -> Result<bool>;

    /// Runs `work` on a thread of the driver's, after the work so far and before any that follows.
    ///
    /// It must make no CUDA call, which includes dropping a buffer, and a panic in it ends the process.
    /// If the context fails first, it never runs.
    fn then_call(&self, work: impl FnOnce() + Send + 'static) -> Result;
}

impl StreamExt for Stream {
    fn non_blocking() -> Result<Stream> {
        let mut handle = ptr::null_mut();
        // SAFETY: `handle` is an out-parameter, and nothing else owns the new stream.
        unsafe {
            raw(sys::cuStreamCreate(&mut handle, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            Ok(handles::wrap(handle))
        }
    }

    fn wait_for(&self, event: &Event) -> Result {
        // SAFETY: both exist.
        raw(unsafe { sys::cuStreamWaitEvent(self.as_inner(), handles::of(event), 0) })
    }

    fn is_finished(&self) -> Result<bool> {
        // SAFETY: the stream exists.
        match unsafe { sys::cuStreamQuery(self.as_inner()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            answer => raw(answer).map(|()| true),
        }
    }

    fn then_call(&self, work: impl FnOnce() + Send + 'static) -> Result {
        unsafe extern "C" fn call(work: *mut c_void) {
            // SAFETY: it is the box from below, and the driver makes this call at most once.
            let work = unsafe { Box::from_raw(work.cast::<Box<dyn FnOnce()>>()) };
            work();
        }
        refuse_in_graph(self, "a callback")?;
        let work = Box::into_raw(Box::<Box<dyn FnOnce()>>::new(Box::new(work)));
        // SAFETY: `work` borrows nothing and may go to another thread.
        raw(unsafe { sys::cuLaunchHostFunc(self.as_inner(), Some(call), work.cast()) })
    }
}

/// A graph runs its work any number of times, and this `work` can be done only once.
pub(crate) fn refuse_in_graph(stream: &Stream, work: &str) -> Result {
    let mut status = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    // SAFETY: `status` is an out-parameter.
    raw(unsafe { sys::cuStreamIsCapturing(stream.as_inner(), &mut status) })?;
    match status {
        CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE => Ok(()),
        _ => Err(Error::new(format!("{work} cannot be part of a graph"))),
    }
}
