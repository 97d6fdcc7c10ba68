//! The driver's functions on top of the emulator.
//!
//! A call checks its arguments and puts its `work` in the `queue`, and the `executor` runs that when
//! something waits for it. A function that is not here fails with "not supported".
#![allow(non_snake_case)]

mod arrays;
mod capture;
mod devices;
mod executor;
mod faults;
mod graphs;
mod host;
mod ipc;
mod kernels;
mod linker;
mod memory;
mod peers;
mod pools;
mod profiles;
mod queue;
mod route;
mod spoil;
mod state;
mod streams;
mod tensor_maps;
mod textures;
mod transfer;
mod virtual_memory;
mod work;

pub use faults::{claim_reports, take_unreported_fault};
pub use host::HostSanitizer;
pub use profiles::{counted, take_profiles};
pub use route::{Emulator, is_emulated, route, routed, start_emulator, start_emulator_with};
pub use spoil::spoiled_kernel;

use crate::{failure, sys::CUresult};
use state::Machine;
use std::{
    cell::Cell,
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr::NonNull,
};

thread_local!(static EXPLANATION: Cell<Option<String>> = const { Cell::new(None) });

pub(crate) fn function(name: &str) -> Option<NonNull<c_void>> {
    let parts = [
        arrays::function,
        capture::function,
        devices::function,
        graphs::function,
        textures::function,
        graphs::conditional::function,
        graphs::exec::function,
        graphs::memory::function,
        ipc::function,
        kernels::function,
        linker::function,
        memory::function,
        peers::function,
        pools::function,
        streams::function,
        tensor_maps::function,
        virtual_memory::function,
    ];
    parts.into_iter().find_map(|part| NonNull::new(part(name)?))
}

/// What the emulator had to say about the call that has just returned on this thread.
pub(crate) fn take_explanation() -> Option<String> {
    EXPLANATION.try_with(Cell::take).ok().flatten()
}

/// A failed call's code and explanation.
#[derive(Clone, PartialEq)]
struct Refusal(CUresult, String);

impl Refusal {
    fn found(code: CUresult, fault: impl std::fmt::Display) -> Self {
        Self(code, format!("the emulator found {fault}"))
    }

    /// Leaves its text for [`take_explanation`].
    fn explain(self) -> CUresult {
        let _ = EXPLANATION.try_with(|explanation| explanation.set(Some(self.1)));
        self.0
    }

    fn race(report: String) -> Self {
        Self::found(CUresult::CUDA_ERROR_LAUNCH_FAILED, report)
    }
}

fn bug() -> Refusal {
    Refusal(CUresult::CUDA_ERROR_UNKNOWN, "this is a bug in the emulator".into())
}

type Answer<T = ()> = Result<T, Refusal>;

fn invalid<T>(why: impl ToString) -> Answer<T> {
    Err(Refusal(CUresult::CUDA_ERROR_INVALID_VALUE, why.to_string()))
}

fn unsupported<T>(what: impl std::fmt::Debug) -> Answer<T> {
    Err(Refusal(CUresult::CUDA_ERROR_NOT_SUPPORTED, format!("the emulator does not have {what:?}")))
}

fn os_failure(error: std::io::Error) -> Refusal {
    Refusal(CUresult::CUDA_ERROR_OPERATING_SYSTEM, error.to_string())
}

/// # Safety
/// `pointer` must be null or valid.
unsafe fn described<T: Copy>(pointer: *const T) -> Answer<T> {
    // SAFETY: as the caller promises.
    unsafe { pointer.as_ref() }.map_or_else(|| invalid("a description is null"), |it| Ok(*it))
}

/// # Safety
/// Unless `start` is null, there must be that many, for all of `'a`.
unsafe fn listed<'a, T>(start: *const T, count: usize) -> Answer<&'a [T]> {
    match (count, start.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => invalid("a list is null"),
        // SAFETY: as the caller promises.
        (_, false) => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

/// An out-parameter.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(self, value: T) -> Answer {
        if self.0.is_null() {
            return invalid("a pointer for a result is null");
        }
        // SAFETY: an `Out` only ever arrives as an argument, where the driver's contract covers it.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// For a result that the caller may not want.
    fn offer(self, value: T) {
        let _ = self.set(value);
    }
}

fn answer(name: &str, call: impl FnOnce(&Machine) -> Answer) -> CUresult {
    let mut call = Some(call);
    answer_once(name, &mut |machine| call.take().expect("it is called once")(machine))
}

/// Not generic, so that it is compiled once and not for every function.
fn answer_once(name: &str, call: &mut dyn FnMut(&Machine) -> Answer) -> CUresult {
    let machine =
        route::machine().expect("these functions are found only while an emulator is active");
    if let Err(refusal) = machine.forbid_in_callback(name) {
        return refusal.explain();
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| call(&machine))).unwrap_or_else(|_| Err(bug()));
    let Err(refusal) = outcome else { return CUresult::CUDA_SUCCESS };
    if !failure::cleans_up(name) {
        machine.note_reported(&refusal);
    }
    refusal.explain()
}

/// Defines driver functions, and `function` to find them. `name: T => out` is a `*mut T` for a result.
macro_rules! emulate {
    ($machine:ident; $($(#[$newer:ident])? $name:ident($($argument:ident: $ty:ty $(=> $out:ident)?),*) $body:block)*) => {
        $(
            crate::sys::check_signature!($(#[$newer])? $name($(emulate!(@raw $ty $(, $out)?)),*));

            unsafe extern "C" fn $name($($argument: emulate!(@own $ty $(, $out)?)),*) -> CUresult {
                #[allow(unused_variables)]
                crate::emulated::answer(stringify!($name), |$machine| $body)
            }
        )*

        pub fn function(name: &str) -> Option<*mut std::ffi::c_void> {
            match name {
                $(stringify!($name) => Some($name as *mut _),)*
                _ => None,
            }
        }
    };
    (@raw $ty:ty) => { $ty };
    (@raw $ty:ty, out) => { *mut $ty };
    (@own $ty:ty) => { $ty };
    (@own $ty:ty, out) => { crate::emulated::Out<$ty> };
}

use emulate;
