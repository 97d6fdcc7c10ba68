//! Arranges stdout so that a sample can use plain `println!`.

use std::{
    fs::File,
    io::{self, Seek, Write},
    os::fd::{AsFd, AsRawFd, FromRawFd},
};

/// Rust ignores SIGPIPE, which makes `sample | head` panic. Other Unix programs just end.
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: this restores the default action and installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Discards all that is printed from now on, by kernels too, and returns the real stdout.
pub fn take_stdout() -> io::Result<File> {
    redirect(&File::options().write(true).open("/dev/null")?)
}

/// Returns what is printed during `work`, by kernels too, in place of printing it.
///
/// A kernel's text arrives when the host waits for the kernel, so `work` must do that.
pub fn capture_stdout(work: impl FnOnce() -> crate::Result) -> crate::Result<String> {
    // SAFETY: the name is terminated, and nothing else owns the new descriptor.
    let mut text = match unsafe { libc::memfd_create(c"stdout".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error().into()),
        // SAFETY: as above.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    let real = redirect(&text)?;
    let outcome = work();
    redirect(&real)?;
    outcome?;
    text.rewind()?;
    Ok(io::read_to_string(text)?)
}

/// Sends stdout to `file`, and returns where it went before.
fn redirect(file: &File) -> io::Result<File> {
    io::stdout().flush()?;
    let before = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: the driver prints through C's buffers, all of which null stands for. Both descriptors are
    // open, and stdout stays open.
    match unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO)
    } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(before.into()),
    }
}
