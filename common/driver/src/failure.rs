//! Remembers the last call that failed on each thread.

use crate::{Code, strings};
use std::{cell::RefCell, fmt};

/// A driver call that failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The function, such as `cuMemAlloc_v2`.
    pub call: &'static str,
    /// What it returned.
    pub code: Code,
    /// More about it: for a module that did not load, the compiler's log.
    pub detail: Option<String>,
}

impl Failure {
    /// The cause and the next step, if the machine is to blame rather than the program.
    pub fn advice(&self) -> Option<String> {
        let unknown = || {
            "The driver may be newer than this program: look the number up in NVIDIA's cuda.h."
                .into()
        };
        let advice = || match self.code {
            Code::CUDA_ERROR_OUT_OF_MEMORY => Some(
                "The problem is too large for the memory that is left.\n\
                 Choose a smaller one, or see in `nvidia-smi` what else is using the GPU."
                    .into(),
            ),
            code => diagnosis::advice(code.0).or_else(|| code.name().is_none().then(unknown)),
        };
        if crate::emulated::is_emulated() { None } else { advice() }
    }
}

thread_local!(static LAST: RefCell<Option<Failure>> = const { RefCell::new(None) });

/// The failure behind the error that this thread has just been given.
pub fn take_failure() -> Option<Failure> {
    LAST.take()
}

/// After a kernel faults, every destructor fails too, on the way up from the call that matters.
pub(crate) fn cleans_up(call: &str) -> bool {
    ["Free", "Destroy", "Unload", "Release"].iter().any(|word| call.contains(word))
}

pub(crate) fn record(call: &'static str, code: Code, detail: Option<String>) {
    // "Not ready" answers a question.
    if code == Code::CUDA_ERROR_NOT_READY {
        return;
    }
    // The slot is gone if a destructor runs as the thread ends.
    let _ = LAST.try_with(|last| {
        if !cleans_up(call) || last.borrow().is_none() {
            last.replace(Some(Failure { call, code, detail }));
        }
    });
}

/// Adds to the failure that was recorded last.
pub(crate) fn explain(detail: String) {
    LAST.with_borrow_mut(|last| {
        last.iter_mut().for_each(|last| last.detail = Some(detail.clone()))
    });
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed with {}", self.call, self.code)?;
        if let Some(meaning) = strings::meaning(self.code) {
            write!(f, ": {}", meaning.to_string_lossy())?;
        }
        self.detail
            .iter()
            .flat_map(|detail| detail.lines())
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}
