//! Arranges stdout so that a sample can use plain `println!`.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd},
};

/// Rust ignores SIGPIPE, which makes `sample | head` panic. Other Unix programs just end.
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: this restores the default action and installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Discards all that is printed from now on, by kernels too, and returns the real stdout.
pub fn take_stdout() -> io::Result<File> {
    let real = io::stdout().as_fd().try_clone_to_owned()?;
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: both descriptors are open, and stdout stays open.
    match unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(real.into()),
    }
}
