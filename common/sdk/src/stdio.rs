//! Ends the program with one line and exit code 1 when stdout or stderr cannot be written, so that a
//! sample can use plain `println!`.

use std::{
    fmt::Display,
    io::{self, Write},
    os::fd::AsFd,
    panic,
    sync::{Mutex, OnceLock},
};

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

/// From now on a failed `println!` or `eprintln!` on any thread ends the program. Other panics are
/// as before. If stderr is what failed, `tell_stdout` gets the message.
pub fn exit_on_failed_print(tell_stdout: impl Fn(String) + Send + Sync + 'static) {
    // SAFETY: neither call installs a handler.
    unsafe {
        // Rust ignores SIGPIPE, but `sample | head` should just end, as other Unix programs do.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        // Under `ulimit -f`, a write then fails as on a full disk, and dumps no core.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    if let Some(error) = CLOSED.get() {
        stdout_failed(error);
    }
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // The macros report a failed write only by panicking with these words.
        let failure = panic.payload_as_str().and_then(|it| it.strip_prefix("failed printing to "));
        match failure.and_then(|it| it.split_once(": ")) {
            Some(("stdout", why)) => stdout_failed(why),
            Some(("stderr", why)) => {
                exit_after(|| tell_stdout(format!("cannot write to stderr: {why}")))
            }
            _ => usual(panic),
        }
    }));
}

/// Says why, if stderr works, and exits.
pub fn stdout_failed(why: impl Display) -> ! {
    exit_after(|| drop(writeln!(io::stderr(), "error: cannot write to stdout: {why}")))
}

/// Ends the program with exit code 1, from any thread, and runs no destructor.
pub fn exit_after(last_words: impl FnOnce()) -> ! {
    // Of several threads that fail at once, one speaks.
    static FIRST: Mutex<()> = Mutex::new(());
    let _first = FIRST.lock();
    last_words();
    // This may be a destructor or a stream callback, where unwinding would abort, and where the
    // driver's exit handlers would wait for this very thread.
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(1) }
}
