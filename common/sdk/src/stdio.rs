//! Ends the program with one line and exit code 1 when stdout or stderr cannot be written, so that a
//! sample can use plain `println!`.

use cli::Stream;
use std::{
    fmt::Display,
    io::{self, Write},
    sync::Mutex,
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
    cli::on_failed_print(move |stream, why| match stream {
        Stream::Stdout => stdout_failed(why),
        Stream::Stderr => exit_after(|| tell_stdout(format!("cannot write to stderr: {why}"))),
    });
}

/// Says why, if stderr works, and exits.
pub fn stdout_failed(why: impl Display) -> ! {
    exit_after(|| drop(writeln!(io::stderr(), "error: cannot write to stdout: {why}")))
}

/// Ends the program with exit code 1, from any thread, and runs no destructor.
fn exit_after(last_words: impl FnOnce()) -> ! {
    // Of several threads that fail at once, one speaks.
    static FIRST: Mutex<()> = Mutex::new(());
    let _first = FIRST.lock();
    last_words();
    // This may be a destructor or a stream callback, where unwinding would abort, and where the
    // driver's exit handlers would wait for this very thread.
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(1) }
}
