//! The `main` of the command-line tools, which treat bad usage and unwritable output as samples do.

use std::{
    io::{self, Write},
    os::fd::AsFd,
    panic,
    process::{self, ExitCode},
    sync::OnceLock,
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

/// The `main` of a tool. Bad usage exits with 1, because here 2 means "waived". So does output that
/// cannot be written: with one line, or with none for a closed pipe.
pub fn main<P: clap::Parser>(body: impl FnOnce(P) -> anyhow::Result<ExitCode>) -> ExitCode {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // The printing macros report a failed write only by panicking with these words.
        match panic.payload_as_str().and_then(|it| it.strip_prefix("failed printing to ")) {
            Some(why) if why.contains("Broken pipe") => process::exit(1),
            Some(why) => fail(&format!("cannot write to {why}")),
            None => usual(panic),
        }
    }));
    if let Some(error) = CLOSED.get() {
        fail(&format!("cannot write to stdout: {error}"));
    }

    let flags = match P::try_parse() {
        Ok(flags) => flags,
        Err(error) if error.use_stderr() => {
            eprint!("{error}");
            return ExitCode::FAILURE;
        }
        Err(help) => {
            print!("{help}"); // clap's own printing would ignore a failed write
            return ExitCode::SUCCESS;
        }
    };
    body(flags).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|io| io.kind() != io::ErrorKind::BrokenPipe)
        {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn fail(why: &str) -> ! {
    let _ = writeln!(io::stderr(), "error: {why}");
    process::exit(1)
}
