//! Redirects stdout, with the kernels' text: away for `--json`, or into a string.

use std::{
    fs::File,
    io::{self, Seek, Write},
    os::fd::{AsFd, AsRawFd, FromRawFd},
};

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

/// Writes out what the host and the kernels have printed.
pub fn flush() -> io::Result<()> {
    io::stdout().flush()?;
    // SAFETY: the driver prints through C's buffers, all of which null stands for.
    match unsafe { libc::fflush(std::ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Sends stdout to `file`, and returns where it went before.
fn redirect(file: &File) -> io::Result<File> {
    flush()?;
    let before = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and stdout stays open.
    match unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(before.into()),
    }
}
