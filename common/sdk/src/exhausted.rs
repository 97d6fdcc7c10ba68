//! Ends the sample with a report when a host allocation fails after all.
//!
//! Rust aborts then, and its hook for that is unstable. A global allocator could not tell such an
//! allocation from a fallible one, and would clash with a program's own. So this handles the abort's
//! signal, and knows the cause by `handle_alloc_error` being on the stack.

use crate::Error;
use std::{
    alloc,
    ffi::{c_int, c_void},
    os::fd::RawFd,
    sync::OnceLock,
};

// The unwinder that Rust's panics use. It allocates nothing.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, &mut bool) -> c_int,
        found: &mut bool,
    ) -> c_int;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> *const ();
}

/// What to write to each descriptor. A signal handler cannot format or allocate.
static LAST_WORDS: OnceLock<[(RawFd, String); 2]> = OnceLock::new();

/// From now on such an abort writes the line that `report` makes of the error to `out`, and exits
/// with 1. Any other abort stays one.
pub fn report_to(out: RawFd, report: impl FnOnce(Error) -> String) {
    let error = Error::new("too large: the host ran out of memory");
    let complaint = format!("error: {error}\n");
    LAST_WORDS.get_or_init(|| [(libc::STDERR_FILENO, complaint), (out, report(error) + "\n")]);
    // SAFETY: the handler neither allocates nor uses a stream.
    unsafe { libc::signal(libc::SIGABRT, on_abort as extern "C" fn(c_int) as libc::sighandler_t) };
}

fn has_allocation_failed() -> bool {
    extern "C" fn visit(frame: *mut c_void, found: &mut bool) -> c_int {
        // SAFETY: the frame is the unwinder's own.
        *found |=
            unsafe { _Unwind_GetRegionStart(frame) } == alloc::handle_alloc_error as *const ();
        0 // go on
    }
    let mut found = false;
    // SAFETY: `visit` takes what it is given here.
    unsafe { _Unwind_Backtrace(visit, &mut found) };
    found
}

extern "C" fn on_abort(_: c_int) {
    let is_exhausted = has_allocation_failed();
    // SAFETY: each text is as long as stated, and none of these calls takes a lock.
    unsafe {
        if let Some(words) = LAST_WORDS.get().filter(|_| is_exhausted) {
            for (descriptor, text) in words {
                libc::write(*descriptor, text.as_ptr().cast(), text.len());
            }
            libc::_exit(1);
        }
        libc::signal(libc::SIGABRT, libc::SIG_DFL);
        libc::raise(libc::SIGABRT);
    }
}
