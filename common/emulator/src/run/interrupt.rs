//! Holds Ctrl-C back until the end of a time slice, when the threads stand still and can be listed.

use libc::{SIG_DFL, SIGINT, c_int, sighandler_t};
use std::{
    mem, ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

static HOLDERS: AtomicUsize = AtomicUsize::new(0);
static HAS_ARRIVED: AtomicBool = AtomicBool::new(false);

/// Does nothing in a program that handles or ignores the signal itself.
pub struct Interrupt(());

impl Interrupt {
    pub fn hold() -> Self {
        HOLDERS.fetch_add(1, SeqCst);
        replace_handler(SIG_DFL, our_handler());
        Self(())
    }

    /// If Ctrl-C has been pressed, calls `last_words` and lets it end the process.
    pub fn release(self, last_words: impl FnOnce()) {
        drop(self);
        if HAS_ARRIVED.load(SeqCst) {
            last_words();
            die();
        }
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        if HOLDERS.fetch_sub(1, SeqCst) == 1 {
            replace_handler(our_handler(), SIG_DFL);
        }
    }
}

fn our_handler() -> sighandler_t {
    extern "C" fn handle(_signal: c_int) {
        if HAS_ARRIVED.swap(true, SeqCst) || HOLDERS.load(SeqCst) == 0 {
            die();
        }
    }
    handle as extern "C" fn(c_int) as sighandler_t
}

fn replace_handler(old: sighandler_t, new: sighandler_t) {
    // SAFETY: zeros are a valid `sigaction`, and our handler makes only calls that a handler may.
    unsafe {
        let mut present: libc::sigaction = mem::zeroed();
        if libc::sigaction(SIGINT, ptr::null(), &mut present) == 0 && present.sa_sigaction == old {
            libc::signal(SIGINT, new);
        }
    }
}

fn die() {
    // SAFETY: this is what the signal would have done.
    unsafe {
        libc::signal(SIGINT, SIG_DFL);
        libc::raise(SIGINT);
    }
}
