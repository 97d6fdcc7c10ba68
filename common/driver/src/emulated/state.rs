//! What the emulated driver remembers between calls.

use super::{Answer, Refusal, graphs::Graph, route::contexts};
use crate::sys::{CUcontext, CUdevice, CUresult};
use emulator::{Card, Kernel, Memory, Module, Profile, Texture};
use std::{
    collections::HashMap,
    sync::{
        Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

pub struct Machine {
    pub memory: Memory,
    pub devices: Vec<Device>,
    pub modules: Handles<LoadedModule>,
    pub functions: Handles<Function>,
    pub streams: Handles<Stream>,
    pub graphs: Handles<Graph>,
    pub replays: Handles<Graph>,
    pub arrays: Handles<Texture>,
    pub events: Handles<Event>,
    pub profiles: Mutex<Vec<Profile>>,
}

#[derive(Default)]
pub struct Device {
    /// As on a GPU, a kernel's fault is a sticky error.
    pub fault: OnceLock<Refusal>,
    pub flags: AtomicU32,
    /// The limits that mean nothing here, as they were last set.
    pub limits: Mutex<HashMap<u32, usize>>,
}

#[derive(Clone)]
pub struct LoadedModule {
    pub module: Module,
    pub device: u32,
    /// The handles of the kernels that have been looked up.
    pub functions: HashMap<String, usize>,
}

#[derive(Clone)]
pub struct Function {
    pub kernel: Kernel,
    pub device: u32,
    /// The most shared memory that a block may have.
    pub shared_limit: u32,
}

#[derive(Clone)]
pub struct Stream {
    pub flags: u32,
    /// The work so far, while it is being captured.
    pub capture: Option<Graph>,
}

#[derive(Clone)]
pub struct Event {
    pub has_timing: bool,
    pub recorded: Option<Instant>,
}

pub fn context_of(device: u32) -> CUcontext {
    std::ptr::without_provenance_mut(device as usize + 1)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Machine {
    pub fn new(devices: u32, memory: Memory) -> Self {
        Self {
            memory,
            devices: (0..devices).map(|_| Device::default()).collect(),
            modules: Handles::new("module"),
            functions: Handles::new("function"),
            streams: Handles::new("stream"),
            graphs: Handles::new("graph"),
            replays: Handles::new("instantiated graph"),
            arrays: Handles::new("array"),
            events: Handles::new("event"),
            profiles: Mutex::default(),
        }
    }

    pub fn card(&self) -> &Card {
        &self.memory.settings().card
    }

    pub fn device(&self, device: CUdevice) -> Answer<u32> {
        let known =
            u32::try_from(device).ok().filter(|&device| (device as usize) < self.devices.len());
        known.ok_or_else(|| {
            Refusal(
                CUresult::CUDA_ERROR_INVALID_DEVICE,
                format!("the emulator has no device {device}"),
            )
        })
    }

    pub fn device_of(&self, context: CUcontext) -> Answer<u32> {
        let device =
            CUdevice::try_from(context.addr()).ok().and_then(|number| self.device(number - 1).ok());
        device.ok_or_else(|| {
            Refusal(CUresult::CUDA_ERROR_INVALID_CONTEXT, "there is no such context".into())
        })
    }

    /// The device of this thread's context, unless a kernel has faulted on it.
    pub fn current(&self) -> Answer<u32> {
        let device = contexts().try_with(|stack| stack.borrow().last().copied()).ok().flatten();
        let device = device.ok_or_else(|| {
            Refusal(CUresult::CUDA_ERROR_INVALID_CONTEXT, "this thread has no context".into())
        })?;
        self.devices[device as usize].fault.get().map_or(Ok(device), |fault| Err(fault.clone()))
    }
}

pub fn new_handle() -> usize {
    // The first few values name the default streams.
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(1, Relaxed)
}

/// Objects under handles that are never reused, so that a stale one is an error.
pub struct Handles<T> {
    kind: &'static str,
    objects: Mutex<HashMap<usize, T>>,
}

impl<T: Clone> Handles<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, objects: Mutex::default() }
    }

    pub fn insert<H>(&self, object: T) -> *mut H {
        let handle = new_handle();
        lock(&self.objects).insert(handle, object);
        std::ptr::without_provenance_mut(handle)
    }

    pub fn with<H, R>(&self, handle: *mut H, action: impl FnOnce(&mut T) -> R) -> Answer<R> {
        lock(&self.objects).get_mut(&handle.addr()).map(action).ok_or_else(|| self.unknown())
    }

    pub fn get<H>(&self, handle: *mut H) -> Answer<T> {
        self.with(handle, |object| object.clone())
    }

    pub fn remove<H>(&self, handle: *mut H) -> Answer<T> {
        lock(&self.objects).remove(&handle.addr()).ok_or_else(|| self.unknown())
    }

    fn unknown(&self) -> Refusal {
        Refusal(
            CUresult::CUDA_ERROR_INVALID_HANDLE,
            format!("the {} does not exist, or no longer does", self.kind),
        )
    }
}
