//! Shows the sanitizer the host's own accesses to memory that a device can reach.
//!
//! What can be seen is a borrow of a slice. One that is only handed to a copy is no access, so each
//! is held until the thread's next call shows which it was.

use super::{
    Answer, Refusal,
    executor::Schedule,
    route,
    state::{Machine, lock},
};
use crate::sys::CUresult;
use emulator::Turn;
use std::{
    cell::Cell,
    fmt,
    ops::Range,
    panic::Location,
    sync::Arc,
    thread::{self, ThreadId},
};

/// More than this are not waiting to be handed to one copy.
const MOST_HELD: usize = 64;

thread_local!(static CALLBACKS_DEVICE: Cell<Option<u32>> = const { Cell::new(None) });

fn is_in_callback() -> bool {
    CALLBACKS_DEVICE.get().is_some()
}

struct Borrow {
    thread: ThreadId,
    is_in_callback: bool,
    device: u32,
    bytes: Range<u64>,
    writes: bool,
    line: &'static Location<'static>,
}

#[derive(Default)]
pub struct Borrows(Vec<Borrow>);

/// The sanitizer of a device.
pub struct HostSanitizer {
    machine: Arc<Machine>,
    device: u32,
}

impl HostSanitizer {
    /// That of this thread's device, if it has one.
    pub fn current() -> Option<Self> {
        let machine = route::machine().filter(|machine| machine.memory.settings().sanitize)?;
        Some(Self { device: machine.current().ok()?, machine })
    }

    /// The caller is borrowing `value`. A race fails the device's next call.
    #[track_caller]
    pub fn borrow<T: ?Sized>(&self, value: &T, writes: bool) {
        let start = std::ptr::from_ref(value).addr() as u64;
        let (bytes, line) = (start..start + size_of_val(value) as u64, Location::caller());
        let thread = thread::current().id();
        let mut schedule = lock(&self.machine.schedule);
        if schedule.borrows.0.len() >= MOST_HELD && !is_in_callback() {
            self.machine.record_borrows(&mut schedule);
        }
        match schedule.borrows.0.last_mut() {
            // A loop over the elements is one access.
            Some(last)
                if (last.thread, last.line, last.writes) == (thread, line, writes)
                    && (last.bytes.start..=last.bytes.end).contains(&start) =>
            {
                last.bytes.end = last.bytes.end.max(bytes.end);
            }
            _ => schedule.borrows.0.push(Borrow {
                thread,
                is_in_callback: is_in_callback(),
                device: self.device,
                bytes,
                writes,
                line,
            }),
        }
    }
}

impl fmt::Debug for HostSanitizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostSanitizer").finish_non_exhaustive()
    }
}

impl Machine {
    /// This thread is starting a copy between these addresses. Returns the line that borrowed one for it.
    pub(super) fn excuse_borrows(
        &self,
        ends: [u64; 2],
        bytes: usize,
    ) -> Option<&'static Location<'static>> {
        let (Borrows(borrows), thread) =
            (&mut lock(&self.schedule).borrows, thread::current().id());
        let [to, from] = ends.map(|start| {
            let holds =
                |it: &Borrow| it.bytes.start <= start && start + bytes as u64 <= it.bytes.end;
            let index = borrows.iter().rposition(|it| it.thread == thread && holds(it))?;
            Some(borrows.remove(index).line)
        });
        to.or(from)
    }

    /// This thread's borrows were accesses. Another's are dropped, since they may yet go to a copy.
    pub(super) fn record_borrows(&self, schedule: &mut Schedule) {
        let borrows = schedule.borrows.0.extract_if(.., |borrow| !borrow.is_in_callback);
        for borrow in borrows.filter(|borrow| borrow.thread == thread::current().id()) {
            schedule.queue.host_turn().into_iter().for_each(|turn| self.record(&borrow, turn));
        }
    }

    /// A driver may hang on a call from a callback. A destructor ignores the error, so the sanitizer keeps it.
    pub(super) fn forbid_in_callback(&self, call: &str) -> Answer {
        let Some(device) = CALLBACKS_DEVICE.get() else { return Ok(()) };
        let what =
            format!("a call of {call} in a callback, which must make none, nor drop a buffer");
        let refusal = Refusal::found(CUresult::CUDA_ERROR_NOT_PERMITTED, what);
        if self.memory.settings().sanitize && (device as usize) < self.devices.len() {
            self.fail(device, refusal.clone());
        }
        Err(refusal)
    }

    /// Runs a callback, whose accesses have its turn in the stream.
    pub(super) fn in_callback(&self, turn: &Arc<Turn>, device: u32, callback: impl FnOnce()) {
        CALLBACKS_DEVICE.set(Some(device));
        callback();
        let (Borrows(borrows), thread) =
            (&mut lock(&self.schedule).borrows, thread::current().id());
        for borrow in borrows.extract_if(.., |borrow| borrow.thread == thread) {
            self.record(&borrow, turn.clone());
        }
    }

    fn record(&self, borrow: &Borrow, turn: Arc<Turn>) {
        let (host, Range { start, end }) = (self.memory.host(borrow.line, turn), &borrow.bytes);
        if let Err(race) = self.memory.record(&host, *start, end - start, borrow.writes) {
            self.fail(borrow.device, Refusal::race(race));
        }
    }
}
