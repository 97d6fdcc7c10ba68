//! Survives LLVM's fatal errors, which print a line and end the process.

use anyhow::{Result, anyhow, ensure};
use std::{
    io::{self, Read},
    os::{fd::AsRawFd, unix::process::ExitStatusExt},
    panic::{self, AssertUnwindSafe},
    process::ExitStatus,
};

/// How the child says that `work` returned an error. LLVM exits with 1.
const REFUSED: i32 = 3;

/// What LLVM said as it gave up.
pub struct Crash(pub String);

/// Runs `work` in a copy of this process, so only what it writes to files remains.
pub fn isolated(work: impl FnOnce() -> Result<()>) -> Result<Option<Crash>> {
    let (mut reader, writer) = io::pipe()?;
    // The wrapper has one thread, so the child may do anything.
    let child = unsafe { libc::fork() };
    ensure!(child >= 0, io::Error::last_os_error());
    if child == 0 {
        let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &no_core_file);
            libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO);
        }
        let code = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => 0,
            Ok(Err(error)) => {
                eprint!("{error:#}");
                REFUSED
            }
            Err(_) => 1,
        };
        unsafe { libc::_exit(code) }
    }

    drop(writer);
    let (mut said, mut status) = (Vec::new(), 0);
    reader.read_to_end(&mut said)?;
    ensure!(unsafe { libc::waitpid(child, &mut status, 0) } == child, io::Error::last_os_error());
    let (said, status) = (String::from_utf8_lossy(&said), ExitStatus::from_raw(status));
    match status.code() {
        Some(0) => eprint!("{said}"),
        Some(REFUSED) => return Err(anyhow!("{said}")),
        _ => {
            let reason = said.lines().find(|line| !line.is_empty());
            let reason = reason.map(|it| it.trim_start_matches("LLVM ERROR: ").to_owned());
            return Ok(Some(Crash(reason.unwrap_or_else(|| status.to_string()))));
        }
    }
    Ok(None)
}
