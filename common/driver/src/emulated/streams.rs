//! Streams and events.

use super::{
    Answer, Refusal,
    capture::CapturedEvent,
    described,
    devices::attribute,
    emulate, invalid,
    queue::{Rule, Timeline},
    state::{Machine, lock, new_handle},
    unsupported,
    work::{Callback, Work},
};
use crate::sys::*;
use emulator::Horizon;
use std::{
    ffi::{c_int, c_uint, c_void},
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    time::Duration,
};

/// The handle of `CU_STREAM_PER_THREAD`. Those below it are the default stream's.
const PER_THREAD: usize = 2;
const NON_BLOCKING: c_uint = 1;
pub const GREATEST_PRIORITY: c_int = -5;

thread_local!(static THREADS_STREAM: u64 = new_handle() as u64);

#[derive(Clone)]
pub struct Event {
    /// That of the context that made it.
    device: u32,
    has_timing: bool,
    latest: Option<Record>,
}

#[derive(Clone)]
enum Record {
    Queued { tail: Horizon, device: u32, time: Arc<OnceLock<Duration>> },
    Captured(CapturedEvent),
}

/// A stream that the program did not make.
fn built_in(device: u32, id: u64, rule: Rule, name: &str) -> Timeline {
    // Handles stay below the device's bits.
    Timeline { id: id | u64::from(device) << 48, device, rule, priority: 0, name: name.into() }
}

fn require_device(event: &Event, device: u32, other: &str) -> Answer {
    if event.device == device {
        return Ok(());
    }
    let why = format!("the event is of device {}, and {other} of device {device}", event.device);
    Err(Refusal(CUresult::CUDA_ERROR_INVALID_HANDLE, why))
}

impl Machine {
    pub(super) fn timeline(&self, stream: CUstream) -> Answer<Timeline> {
        let device = self.current()?;
        match stream.addr() {
            ..PER_THREAD => Ok(Self::default_stream(device)),
            PER_THREAD => {
                let id = THREADS_STREAM.with(|&id| id);
                Ok(built_in(device, id, Rule::Blocking, "a thread's own stream"))
            }
            _ => self.streams.get(stream),
        }
    }

    pub(super) fn default_stream(device: u32) -> Timeline {
        built_in(device, 0, Rule::Legacy, "the default stream")
    }

    /// Has `later` wait for the work that `earlier` has so far.
    pub(super) fn order(&self, earlier: &Timeline, later: &Timeline) {
        let tail = self.issue(earlier, Work::Mark(None), &Horizon::default());
        self.issue(later, Work::Mark(None), &tail);
    }

    /// Puts work on a stream, and returns where it ends there unless it has been captured.
    pub(super) fn enqueue(
        &self,
        stream: CUstream,
        work: Work,
    ) -> Answer<Option<(Timeline, Horizon)>> {
        let timeline = self.timeline(stream)?;
        if self.capture(&timeline, &work)? {
            return Ok(None);
        }
        let tail = self.issue(&timeline, work, &Horizon::default());
        Ok(Some((timeline, tail)))
    }

    fn new_stream(&self, flags: c_uint, priority: c_int) -> Answer<CUstream> {
        let device = self.current()?;
        let rule = if flags & NON_BLOCKING == 0 { Rule::Blocking } else { Rule::NonBlocking };
        let name = format!("stream {}", self.streams_made.fetch_add(1, Relaxed) + 1);
        let priority = priority.clamp(GREATEST_PRIORITY, 0);
        Ok(self.streams.insert(Timeline { id: new_handle() as u64, device, rule, priority, name }))
    }

    fn end_of_stream(&self, stream: CUstream) -> Answer<(Horizon, u32)> {
        let timeline = self.uncaptured(stream, "a wait or a query by the host")?;
        Ok((self.schedule().queue.end_of(&timeline), timeline.device))
    }

    fn event(&self, event: CUevent) -> Answer<Event> {
        self.current().and(self.events.get(event))
    }

    fn end_of_event(&self, event: CUevent) -> Answer<(Horizon, u32)> {
        match self.event(event)?.latest {
            None => Ok((Horizon::default(), self.current()?)),
            Some(Record::Queued { tail, device, .. }) => Ok((tail, device)),
            Some(Record::Captured(captured)) => self.refuse_captured(&captured),
        }
    }

    fn record_event(&self, event: CUevent, timeline: &Timeline) -> Answer {
        require_device(&self.events.get(event)?, timeline.device, "the stream")?;
        let record = self.capture_event(timeline)?.map_or_else(
            || {
                let time = Arc::new(OnceLock::new());
                let tail =
                    self.issue(timeline, Work::Mark(Some(time.clone())), &Horizon::default());
                Record::Queued { tail, device: timeline.device, time }
            },
            Record::Captured,
        );
        self.events.with(event, |event| event.latest = Some(record))
    }

    fn wait_for_event(&self, timeline: &Timeline, event: CUevent) -> Answer {
        match self.events.get(event)?.latest {
            None => Ok(()),
            Some(Record::Captured(captured)) => self.join_capture(timeline, &captured),
            Some(Record::Queued { tail, .. }) => {
                let why = "a stream that is being captured cannot wait for work outside its graph";
                self.forbid_in(timeline, CUresult::CUDA_ERROR_STREAM_CAPTURE_ISOLATION, why)?;
                self.issue(timeline, Work::Mark(None), &tail);
                Ok(())
            }
        }
    }

    fn time_of(&self, event: CUevent) -> Answer<Duration> {
        match self.event(event)? {
            Event {
                has_timing: true, latest: Some(Record::Queued { tail, device, time }), ..
            } => {
                self.query(&tail, device)?;
                time.get().copied().ok_or_else(super::bug)
            }
            Event { latest: Some(Record::Captured(captured)), .. } => {
                self.refuse_captured(&captured)
            }
            _ => Err(Refusal(
                CUresult::CUDA_ERROR_INVALID_HANDLE,
                "an event was never recorded, or has timing switched off".into(),
            )),
        }
    }
}

emulate! {
    machine;
    cuStreamCreate(stream: CUstream => out, flags: c_uint) { stream.set(machine.new_stream(flags, 0)?) }
    cuStreamCreateWithPriority(stream: CUstream => out, flags: c_uint, priority: c_int) {
        stream.set(machine.new_stream(flags, priority)?)
    }
    // Its work still runs.
    cuStreamDestroy_v2(stream: CUstream) {
        let timeline = machine.streams.remove(stream)?;
        machine.abandon_capture(&timeline);
        lock(&machine.schedule).queue.close(&timeline);
        Ok(())
    }
    cuStreamGetFlags(stream: CUstream, flags: c_uint => out) {
        flags.set(if machine.timeline(stream)?.rule == Rule::NonBlocking { NON_BLOCKING } else { 0 })
    }
    cuStreamGetPriority(stream: CUstream, priority: c_int => out) { priority.set(machine.timeline(stream)?.priority) }
    cuStreamSetAttribute(stream: CUstream, which: CUstreamAttrID, value: *const CUstreamAttrValue) {
        machine.timeline(stream)?;
        if which != CUstreamAttrID::CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW {
            return unsupported(which);
        }
        // SAFETY: the caller passes that attribute's value.
        let window = unsafe { described(value.cast::<CUaccessPolicyWindow>()) }?;
        let most = attribute(machine.card(), CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
        match window.num_bytes <= most as usize && (0.0..=1.0).contains(&window.hitRatio) {
            true => Ok(()),
            false => invalid(format!("a window has up to {most} bytes, and a hit ratio from 0 to 1")),
        }
    }
    cuStreamQuery(stream: CUstream) { machine.end_of_stream(stream).and_then(|(end, device)| machine.query(&end, device)) }
    cuStreamSynchronize(stream: CUstream) { machine.end_of_stream(stream).and_then(|(end, device)| machine.wait(&end, device)) }
    cuStreamWaitEvent(stream: CUstream, event: CUevent, _flags: c_uint) {
        machine.wait_for_event(&machine.timeline(stream)?, event)
    }
    cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void) {
        let Some(function) = function else { return invalid("the function is null") };
        // SAFETY: this is the call that the caller asked for.
        machine.enqueue(stream, Work::Callback(unsafe { Callback::new(function, data) })).map(drop)
    }

    cuEventCreate(event: CUevent => out, flags: c_uint) {
        let device = machine.current()?;
        let has_timing = flags & CUevent_flags::CU_EVENT_DISABLE_TIMING.0 == 0;
        event.set(machine.events.insert(Event { device, has_timing, latest: None }))
    }
    cuEventDestroy_v2(event: CUevent) { machine.events.remove(event).map(drop) }
    cuEventRecord(event: CUevent, stream: CUstream) { machine.record_event(event, &machine.timeline(stream)?) }
    cuEventQuery(event: CUevent) { machine.end_of_event(event).and_then(|(end, device)| machine.query(&end, device)) }
    cuEventSynchronize(event: CUevent) { machine.end_of_event(event).and_then(|(end, device)| machine.wait(&end, device)) }
    cuEventElapsedTime(milliseconds: f32 => out, start: CUevent, end: CUevent) {
        require_device(&machine.event(start)?, machine.event(end)?.device, "the other")?;
        let (start, end) = (machine.time_of(start)?, machine.time_of(end)?);
        milliseconds.set((1e3 * (end.as_secs_f64() - start.as_secs_f64())) as f32)
    }
}
