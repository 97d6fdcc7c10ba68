//! Stream capture: work that goes into a graph in place of running, and the calls that it forbids.

use super::{
    Answer, Refusal, emulate,
    graphs::Graph,
    queue::{Rule, Timeline},
    state::{Machine, lock, new_handle},
    work::Work,
};
use crate::sys::{
    CUresult as Code, CUstreamCaptureMode as Mode, CUstreamCaptureStatus as Status, *,
};
use std::{
    cell::Cell,
    collections::HashMap,
    ptr,
    thread::{self, ThreadId},
};

const IMPLICIT: &str = "the default stream, which synchronous copies use too, would have to wait for a \
                        stream that is being captured";

thread_local! {
    /// Which captures forbid this thread to allocate.
    static THREAD_MODE: Cell<Mode> = const { Cell::new(Mode::CU_STREAM_CAPTURE_MODE_GLOBAL) };
}

pub struct Capture {
    id: usize,
    graph: Graph,
    /// The stream that began it, and must end it.
    origin: u64,
    /// That stream, and those that have joined by waiting for one of its events.
    members: HashMap<u64, Member>,
    thread: ThreadId,
    mode: Mode,
    /// What invalidated it.
    mistake: Option<String>,
}

struct Member {
    timeline: Timeline,
    /// The nodes that its next one waits for.
    tips: Vec<usize>,
}

/// An event that was recorded in a capture.
#[derive(Clone)]
pub struct CapturedEvent {
    capture: usize,
    tips: Vec<usize>,
}

impl Capture {
    fn invalidate<T>(&mut self, code: Code, why: &str) -> Answer<T> {
        self.mistake.get_or_insert_with(|| why.into());
        Err(Refusal(code, why.into()))
    }

    /// Whether that is a default stream, and one of these streams is blocking for it.
    fn holds_up(&self, timeline: &Timeline) -> bool {
        let is_blocking = |it: &Timeline| it.rule == Rule::Blocking && it.device == timeline.device;
        timeline.rule == Rule::Legacy && self.members.values().any(|it| is_blocking(&it.timeline))
    }

    fn require_valid(&self) -> Answer {
        self.mistake.as_ref().map_or(Ok(()), |mistake| {
            let why = format!("an earlier error invalidated the capture: {mistake}");
            Err(Refusal(Code::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, why))
        })
    }

    fn tips(&mut self, timeline: &Timeline) -> &mut Vec<usize> {
        let joined = || Member { timeline: timeline.clone(), tips: Vec::new() };
        &mut self.members.entry(timeline.id).or_insert_with(joined).tips
    }
}

impl Machine {
    /// Does something to the capture that a stream is in, if it is in one.
    fn in_capture<T>(
        &self,
        timeline: &Timeline,
        action: impl FnOnce(&mut Capture) -> Answer<T>,
    ) -> Answer<Option<T>> {
        self.forbid(
            |it| it.holds_up(timeline),
            Code::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
            IMPLICIT,
        )?;
        let mut captures = lock(&self.captures);
        let capture = captures.iter_mut().find(|it| it.members.contains_key(&timeline.id));
        capture.map(|capture| capture.require_valid().and_then(|()| action(capture))).transpose()
    }

    /// Invalidates each capture that a call is forbidden in, and fails if there is one.
    fn forbid(&self, is_hit: impl Fn(&Capture) -> bool, code: Code, why: &str) -> Answer {
        let mut answer = Ok(());
        for capture in lock(&self.captures).iter_mut().filter(|capture| is_hit(capture)) {
            answer = capture.invalidate(code, why);
        }
        answer
    }

    pub(super) fn is_capturing(&self, stream: CUstream) -> bool {
        self.timeline(stream).is_ok_and(|timeline| {
            lock(&self.captures).iter().any(|it| it.members.contains_key(&timeline.id))
        })
    }

    /// Adds work to the stream's capture. Returns whether it has one.
    pub(super) fn capture(&self, timeline: &Timeline, work: &Work) -> Answer<bool> {
        let added = self.in_capture(timeline, |capture| {
            let after = capture.tips(timeline).clone();
            *capture.tips(timeline) = vec![capture.graph.add(work.clone(), after)];
            Ok(())
        });
        added.map(|added| added.is_some())
    }

    pub(super) fn capture_event(&self, timeline: &Timeline) -> Answer<Option<CapturedEvent>> {
        self.in_capture(timeline, |capture| {
            Ok(CapturedEvent { capture: capture.id, tips: capture.tips(timeline).clone() })
        })
    }

    /// A stream waits for a captured event, and so joins that capture.
    pub(super) fn join_capture(&self, timeline: &Timeline, event: &CapturedEvent) -> Answer {
        self.in_capture(timeline, |own| match own.id == event.capture {
            true => Ok(()),
            false => own.invalidate(
                Code::CUDA_ERROR_STREAM_CAPTURE_MERGE,
                "the stream and the event are in different captures",
            ),
        })?;
        let mut captures = lock(&self.captures);
        let capture = captures.iter_mut().find(|it| it.id == event.capture).ok_or_else(ended)?;
        capture.require_valid()?;
        if timeline.rule == Rule::Legacy {
            let why = "the default stream cannot join a capture";
            return capture.invalidate(Code::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, why);
        }
        capture.tips(timeline).extend(&event.tips);
        Ok(())
    }

    /// The error of asking about an event that stands only for a place in a graph.
    pub(super) fn refuse_captured<T>(&self, event: &CapturedEvent) -> Answer<T> {
        let why = "the event was recorded in a capture, so it never happens";
        self.forbid(|it| it.id == event.capture, Code::CUDA_ERROR_CAPTURED_EVENT, why)?;
        Err(ended())
    }

    /// Fails if the stream is being captured.
    pub(super) fn forbid_in(&self, timeline: &Timeline, code: Code, why: &str) -> Answer {
        self.in_capture(timeline, |capture| capture.invalidate::<()>(code, why)).map(drop)
    }

    /// The timeline of a stream that is not being captured, for a call that could not be.
    pub(super) fn uncaptured(&self, stream: CUstream, call: &str) -> Answer<Timeline> {
        let timeline = self.timeline(stream)?;
        let why = format!("{call} is not possible in a stream that is being captured");
        self.forbid_in(&timeline, Code::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, &why)?;
        Ok(timeline)
    }

    pub(super) fn forbid_device_wait(&self, device: u32) -> Answer {
        self.forbid(
            |capture| capture.members.values().any(|it| it.timeline.device == device),
            Code::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "a device cannot be synchronized while one of its streams is being captured",
        )
    }

    /// For an allocation or a free, which a replay would not repeat.
    pub(super) fn forbid_allocation(&self) -> Answer {
        let is_hit = |capture: &Capture| match (capture.mode, THREAD_MODE.get()) {
            (Mode::CU_STREAM_CAPTURE_MODE_RELAXED, _)
            | (_, Mode::CU_STREAM_CAPTURE_MODE_RELAXED) => false,
            (Mode::CU_STREAM_CAPTURE_MODE_GLOBAL, Mode::CU_STREAM_CAPTURE_MODE_GLOBAL) => true,
            _ => capture.thread == thread::current().id(),
        };
        let why = "memory cannot be allocated or freed while a stream is being captured";
        self.forbid(is_hit, Code::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, why)
    }

    /// A stream that is destroyed takes along a capture that it began.
    pub(super) fn abandon_capture(&self, timeline: &Timeline) {
        lock(&self.captures).retain(|capture| capture.origin != timeline.id);
    }

    fn end_capture(&self, timeline: &Timeline) -> Answer<Graph> {
        let mut captures = lock(&self.captures);
        let index = captures.iter().position(|it| it.members.contains_key(&timeline.id));
        let index = index.ok_or_else(|| illegal("the stream is not being captured"))?;
        let capture = &mut captures[index];
        if capture.origin != timeline.id {
            let why = "a capture must end in the stream that began it";
            return capture.invalidate(Code::CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, why);
        }
        let Capture { mode, thread, .. } = *capture;
        let mut capture = captures.remove(index);
        if mode != Mode::CU_STREAM_CAPTURE_MODE_RELAXED && thread != thread::current().id() {
            let why = "a capture must end in the thread that began it";
            return capture.invalidate(Code::CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, why);
        }
        capture.require_valid()?;
        let tips = capture.tips(timeline).clone();
        if !capture.graph.all_precede(&tips) {
            let why = "a stream that was forked in the capture has not been joined: have the first \
                       stream wait for an event at its end";
            return capture.invalidate(Code::CUDA_ERROR_STREAM_CAPTURE_UNJOINED, why);
        }
        Ok(capture.graph)
    }
}

fn illegal(why: &str) -> Refusal {
    Refusal(Code::CUDA_ERROR_ILLEGAL_STATE, why.into())
}

fn ended() -> Refusal {
    Refusal(Code::CUDA_ERROR_INVALID_VALUE, "the event belongs to a capture that has ended".into())
}

emulate! {
    machine;
    cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode) {
        let timeline = machine.timeline(stream)?;
        if timeline.rule == Rule::Legacy {
            return Err(Refusal(Code::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot be captured".into()));
        }
        if machine.is_capturing(stream) {
            return Err(illegal("the stream is being captured already"));
        }
        let (id, origin, thread) = (new_handle(), timeline.id, thread::current().id());
        let members = [(origin, Member { timeline, tips: Vec::new() })].into();
        lock(&machine.captures).push(Capture { id, graph: Graph::default(), origin, members, thread, mode, mistake: None });
        Ok(())
    }
    cuStreamEndCapture(stream: CUstream, graph: CUgraph => out) {
        let ended = machine.timeline(stream).and_then(|timeline| machine.end_capture(&timeline));
        let handle = ended.map(|captured| machine.graphs.insert(captured));
        graph.set(*handle.as_ref().unwrap_or(&ptr::null_mut())).and(handle.map(drop))
    }
    cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode) {
        // SAFETY: the driver's contract makes it null, or readable and writable.
        let Some(mode) = (unsafe { mode.as_mut() }) else { return super::invalid("the mode is null") };
        *mode = THREAD_MODE.replace(*mode);
        Ok(())
    }
    cuStreamIsCapturing(stream: CUstream, status: CUstreamCaptureStatus => out) {
        let timeline = machine.timeline(stream)?;
        let captures = lock(&machine.captures);
        if captures.iter().any(|capture| capture.holds_up(&timeline)) {
            return Err(Refusal(Code::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, IMPLICIT.into()));
        }
        status.set(match captures.iter().find(|it| it.members.contains_key(&timeline.id)) {
            None => Status::CU_STREAM_CAPTURE_STATUS_NONE,
            Some(Capture { mistake: None, .. }) => Status::CU_STREAM_CAPTURE_STATUS_ACTIVE,
            Some(_) => Status::CU_STREAM_CAPTURE_STATUS_INVALIDATED,
        })
    }
}
