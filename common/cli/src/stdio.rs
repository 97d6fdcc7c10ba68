//! Notices that stdout or stderr cannot be written.

use std::{io, os::fd::AsFd, panic, sync::OnceLock};

/// Why stdout was unusable when the program started, as it is after `>&-`.
static CLOSED: OnceLock<io::Error> = OnceLock::new();

// Rust's runtime puts /dev/null in place of a closed stream, so this must look before `main`.
// SAFETY: the section holds functions for the loader to call, and this one needs only libc.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn look() {
        let _ = io::stdout().as_fd().try_clone_to_owned().map_err(|error| CLOSED.set(error));
    }
    look
};

/// What a program prints to.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    /// That of `println!`.
    Stdout,
    /// That of `eprintln!`.
    Stderr,
}

/// From now on a failed `println!` or `eprintln!` on any thread calls `exit` with the reason, and that
/// should end the program. It is called at once if stdout is closed. Other panics are as before.
pub fn on_failed_print(exit: impl Fn(Stream, &str) + Send + Sync + 'static) {
    if let Some(error) = CLOSED.get() {
        exit(Stream::Stdout, &error.to_string());
    }
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // The macros report a failed write only by panicking with these words.
        let failure = panic.payload_as_str().and_then(|it| it.strip_prefix("failed printing to "));
        match failure.and_then(|it| it.split_once(": ")) {
            Some(("stdout", why)) => exit(Stream::Stdout, why),
            Some(("stderr", why)) => exit(Stream::Stderr, why),
            _ => usual(panic),
        }
    }));
}
