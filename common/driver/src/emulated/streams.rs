//! Streams and events.

use super::{
    Answer, Refusal, emulate, invalid,
    state::{Event, Machine, Stream},
};
use crate::sys::*;
use std::{
    ffi::{c_int, c_uint, c_void},
    time::Instant,
};

/// The null stream, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
const DEFAULT_STREAMS: usize = 3;

impl Machine {
    pub(super) fn stream_flags(&self, stream: CUstream) -> Answer<u32> {
        self.current()?;
        if stream.addr() < DEFAULT_STREAMS {
            Ok(0)
        } else {
            self.streams.with(stream, |stream| stream.flags)
        }
    }

    /// Fails unless the stream can do work at once, which is all that most calls know how to do.
    pub(super) fn require_stream(&self, stream: CUstream) -> Answer {
        if self.is_capturing(stream)? {
            let why = "the emulator captures only launches, copies and fills";
            return Err(Refusal(CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, why.into()));
        }
        Ok(())
    }

    fn new_stream(&self, flags: c_uint) -> Answer<CUstream> {
        self.current().map(|_| self.streams.insert(Stream { flags, capture: None }))
    }

    fn event(&self, event: CUevent) -> Answer<Event> {
        self.current().and(self.events.get(event))
    }

    fn time_of(&self, event: CUevent) -> Answer<Instant> {
        let event = self.event(event)?;
        let why = "an event was never recorded, or has timing switched off";
        event
            .recorded
            .filter(|_| event.has_timing)
            .ok_or_else(|| Refusal(CUresult::CUDA_ERROR_INVALID_HANDLE, why.into()))
    }
}

emulate! {
    machine;
    cuStreamCreate(stream: CUstream => out, flags: c_uint) { stream.set(machine.new_stream(flags)?) }
    cuStreamCreateWithPriority(stream: CUstream => out, flags: c_uint, _priority: c_int) {
        stream.set(machine.new_stream(flags)?)
    }
    cuStreamDestroy_v2(stream: CUstream) { machine.streams.remove(stream).map(drop) }
    cuStreamGetFlags(stream: CUstream, flags: c_uint => out) { flags.set(machine.stream_flags(stream)?) }
    cuStreamGetPriority(stream: CUstream, priority: c_int => out) {
        machine.require_stream(stream)?;
        priority.set(0)
    }
    cuStreamQuery(stream: CUstream) { machine.require_stream(stream) }
    cuStreamSynchronize(stream: CUstream) { machine.require_stream(stream) }
    cuStreamWaitEvent(stream: CUstream, event: CUevent, _flags: c_uint) {
        machine.event(event).and(machine.require_stream(stream))
    }
    cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void) {
        machine.require_stream(stream)?;
        let Some(function) = function else { return invalid("the function is null") };
        // SAFETY: this is the call that the caller asked for.
        unsafe { function(data) };
        Ok(())
    }

    cuEventCreate(event: CUevent => out, flags: c_uint) {
        machine.current()?;
        let has_timing = flags & CUevent_flags::CU_EVENT_DISABLE_TIMING.0 == 0;
        event.set(machine.events.insert(Event { has_timing, recorded: None }))
    }
    cuEventDestroy_v2(event: CUevent) { machine.events.remove(event).map(drop) }
    cuEventRecord(event: CUevent, stream: CUstream) {
        machine.require_stream(stream)?;
        machine.events.with(event, |event| event.recorded = Some(Instant::now()))
    }
    cuEventQuery(event: CUevent) { machine.event(event).map(drop) }
    cuEventSynchronize(event: CUevent) { machine.event(event).map(drop) }
    cuEventElapsedTime(milliseconds: f32 => out, start: CUevent, end: CUevent) {
        let (start, end) = (machine.time_of(start)?, machine.time_of(end)?);
        // One of the two differences is zero.
        milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
