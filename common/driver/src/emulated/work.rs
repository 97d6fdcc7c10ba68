//! What a command does.

use super::{Answer, Refusal, profiles, spoil, state::Machine, transfer::Transfer};
use crate::sys::CUresult;
use emulator::{
    Fault, FaultKind, Kernel, Kind, Launch, LaunchError, Memory, Progress, Running, Turn,
};
use std::{
    ffi::c_void,
    ptr,
    sync::{Arc, OnceLock},
    time::Duration,
};

#[derive(Clone)]
pub enum Work {
    Launch(Arc<Grid>),
    Transfer(Transfer),
    Callback(Callback),
    Free(u64),
    /// Only a place in the order. An event's notes the time at which it is passed.
    Mark(Option<Arc<OnceLock<Duration>>>),
}

/// A kernel with all that it was launched with.
pub struct Grid {
    pub kernel: Kernel,
    pub sizes: [[u32; 3]; 2],
    pub shared_bytes: u32,
    pub shared_limit: u32,
    pub arguments: Vec<Vec<u8>>,
}

impl Grid {
    pub fn as_launch<T>(&self, action: impl FnOnce(Launch) -> T) -> T {
        let arguments: Vec<&[u8]> = self.arguments.iter().map(Vec::as_slice).collect();
        let mut launch = Launch::new(self.sizes[0], self.sizes[1], &arguments);
        (launch.shared_bytes, launch.shared_limit) = (self.shared_bytes, self.shared_limit);
        action(launch)
    }
}

#[derive(Clone, Copy)]
pub struct Callback {
    function: unsafe extern "C" fn(*mut c_void),
    data: usize,
}

impl Callback {
    /// # Safety
    /// The call must be sound on any thread, each time that its command runs.
    pub unsafe fn new(function: unsafe extern "C" fn(*mut c_void), data: *mut c_void) -> Self {
        Self { function, data: data.expose_provenance() }
    }

    pub fn call(self) {
        // SAFETY: as `new`'s caller promised.
        unsafe { (self.function)(ptr::with_exposed_provenance_mut(self.data)) }
    }
}

/// Work, and how far it has come.
pub struct Job {
    pub work: Work,
    tally: Option<profiles::Tally>,
    running: Option<Box<Running>>,
}

/// How a time slice ended.
pub enum Outcome {
    Done,
    Paused {
        is_polling: bool,
    },
    Failed(Refusal),
    /// It read what nothing has written yet.
    ReadTooEarly(Refusal),
}

impl Job {
    pub fn new(work: Work) -> Self {
        Self { work, tally: profiles::tally(), running: None }
    }

    pub fn resume(&mut self, machine: &Machine, turn: &Arc<Turn>, slice: Duration) -> Outcome {
        let outcome = match self.work.clone() {
            Work::Launch(grid) => {
                let slice = |launch: Launch| self.run(machine, &grid.kernel, launch, turn, slice);
                grid.as_launch(slice).unwrap_or_else(failure)
            }
            Work::Transfer(transfer) => {
                transfer.run(&machine.memory, turn).map_or_else(Outcome::Failed, |()| Outcome::Done)
            }
            Work::Free(address) => free(&machine.memory, address, turn)
                .map_or_else(Outcome::Failed, |()| Outcome::Done),
            Work::Callback(_) | Work::Mark(_) => unreachable!("these have no time slices"),
        };
        match outcome {
            Outcome::Failed(_) | Outcome::ReadTooEarly(_) if spoil::hides_faults() => Outcome::Done,
            outcome => outcome,
        }
    }

    fn run(
        &mut self,
        machine: &Machine,
        kernel: &Kernel,
        mut launch: Launch,
        turn: &Arc<Turn>,
        slice: Duration,
    ) -> Result<Outcome, LaunchError> {
        launch.is_profiled = machine.memory.settings().profile || self.tally.is_some();
        let running = match &mut self.running {
            Some(running) => running,
            None => match spoil::victim(kernel, &launch) {
                Some(victim) => {
                    return victim.launch(kernel, launch, &machine.memory).map(|()| Outcome::Done);
                }
                None => self.running.insert(kernel.start(&launch, Some(turn.clone()))?.into()),
            },
        };
        Ok(match running.resume(&launch, slice).map_err(LaunchError::Fault)? {
            Progress::Finished(_) => {
                if let Some(profile) = running.profile() {
                    machine.keep_profile(profile, self.tally.as_ref());
                }
                Outcome::Done
            }
            progress => Outcome::Paused { is_polling: progress == Progress::Polling },
        })
    }
}

/// To the sanitizer it is a write of the whole allocation.
fn free(memory: &Memory, address: u64, turn: &Arc<Turn>) -> Answer {
    if memory.settings().sanitize {
        let this = memory.transfer("a stream-ordered free".into(), turn.clone());
        memory
            .record(&this, address, memory.settings().card.memory_bytes, true)
            .map_err(Refusal::race)?;
    }
    Ok(memory.free(address, &[Kind::Device])?)
}

fn failure(error: LaunchError) -> Outcome {
    match error {
        LaunchError::Invalid(why) => {
            Outcome::Failed(Refusal(CUresult::CUDA_ERROR_INVALID_VALUE, why))
        }
        LaunchError::Fault(fault) if fault.kind == FaultKind::Uninitialised => {
            Outcome::ReadTooEarly(refusal(&fault))
        }
        LaunchError::Fault(fault) => Outcome::Failed(refusal(&fault)),
    }
}

/// With the code that a GPU gives for the fault, or would if it noticed.
fn refusal(fault: &Fault) -> Refusal {
    let code = match fault.kind {
        FaultKind::IllegalAddress => CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
        FaultKind::Misaligned => CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
        FaultKind::StackOverflow => CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
        FaultKind::BadTarget => CUresult::CUDA_ERROR_INVALID_PC,
        FaultKind::Assertion => CUresult::CUDA_ERROR_ASSERT,
        FaultKind::Timeout => CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
        _ => CUresult::CUDA_ERROR_LAUNCH_FAILED,
    };
    Refusal::found(code, fault)
}
