//! Holds back the signals that end a process, over the moment in which a file has a temporary name.

use libc::c_int;
use std::{
    mem, ptr,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicI32, Ordering},
    },
};

const SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static PENDING: AtomicI32 = AtomicI32::new(0);

/// A signal that arrives while this lives takes effect when it is dropped. A signal mask would not do:
/// the driver's threads would take the signal.
pub struct Deferred {
    previous: [libc::sigaction; SIGNALS.len()],
    _exclusive: MutexGuard<'static, ()>,
}

impl Deferred {
    pub fn new() -> Self {
        static EXCLUSIVE: Mutex<()> = Mutex::new(());
        extern "C" fn remember(signal: c_int) {
            PENDING.store(signal, Ordering::SeqCst);
        }
        let _exclusive = EXCLUSIVE.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: zeros are a valid `sigaction`, and the handler only stores to an atomic.
        let previous = SIGNALS.map(|signal| unsafe {
            let [mut action, mut previous]: [libc::sigaction; 2] = mem::zeroed();
            action.sa_sigaction = remember as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, &mut previous);
            previous
        });
        Self { previous, _exclusive }
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        for (signal, previous) in SIGNALS.into_iter().zip(&self.previous) {
            // SAFETY: this restores what was there.
            unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
        }
        if let signal @ 1.. = PENDING.swap(0, Ordering::SeqCst) {
            // SAFETY: it is a signal that the process was sent.
            unsafe { libc::raise(signal) };
        }
    }
}
