//! Decides where a thread's driver calls go: to a private emulator, to the process's, or to libcuda.

use super::{spoil, state::Machine};
use emulator::{Memory, Settings};
use std::{
    cell::RefCell,
    fmt,
    sync::{Arc, OnceLock},
    thread::LocalKey,
};

static SHARED: OnceLock<Arc<Machine>> = OnceLock::new();

thread_local! {
    static PRIVATE: RefCell<Option<Emulator>> = const { RefCell::new(None) };
    static SHARED_CONTEXTS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    /// One stack serves all private emulators, since each has only device 0.
    static PRIVATE_CONTEXTS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Sends the process's driver calls to the emulator, which then has this many devices. With `sanitize`
/// it also looks for races and for reads of uninitialised memory.
///
/// Call it before any driver function. A second call changes nothing.
pub fn start_emulator(devices: u32, sanitize: bool) {
    let mut settings = Settings::default();
    settings.sanitize = sanitize;
    start_emulator_with(devices, settings);
}

/// [`start_emulator`], with every setting.
pub fn start_emulator_with(devices: u32, mut settings: Settings) {
    settings.sanitize |= spoil::is_asked();
    SHARED.get_or_init(|| Machine::new(devices, Memory::with(settings)));
}

/// A private emulator with one device, whose memory and faults no other device shares.
#[derive(Clone)]
pub struct Emulator(Arc<Machine>);

impl Emulator {
    /// A new one.
    pub fn new(settings: Settings) -> Self {
        Self(Machine::new(1, Memory::with(settings)))
    }

    /// A number other than 0 that no other living one has.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl PartialEq for Emulator {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").finish_non_exhaustive()
    }
}

/// Sends this thread's calls to a private emulator, or with `None` to the process's driver. It returns
/// where they went before.
pub fn route(to: Option<Emulator>) -> Option<Emulator> {
    PRIVATE.try_with(|private| private.replace(to)).ok().flatten()
}

/// The private emulator that this thread's calls go to.
pub fn routed() -> Option<Emulator> {
    PRIVATE.try_with(|private| private.borrow().clone()).ok().flatten()
}

fn is_private() -> bool {
    PRIVATE.try_with(|private| private.borrow().is_some()).unwrap_or(false)
}

/// Whether this thread's calls go to an emulator.
pub fn is_emulated() -> bool {
    SHARED.get().is_some() || is_private()
}

pub(super) fn machine() -> Option<Arc<Machine>> {
    routed().map(|private| private.0).or_else(|| SHARED.get().cloned())
}

/// This thread's stack of contexts. Each device has one context, whose handle is its number plus 1.
pub(super) fn contexts() -> &'static LocalKey<RefCell<Vec<u32>>> {
    if is_private() { &PRIVATE_CONTEXTS } else { &SHARED_CONTEXTS }
}
