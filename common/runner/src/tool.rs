//! The `main` of the command-line tools, which treat bad usage and unwritable output as samples do.

use cli::Stream;
use std::{
    io::{self, Write},
    process::{self, ExitCode},
};

/// The `main` of a tool. Bad usage exits with 1, because here 2 means "waived". So does output that
/// cannot be written: with one line, or with none for a closed pipe.
pub fn main<P: clap::Parser>(body: impl FnOnce(P) -> anyhow::Result<ExitCode>) -> ExitCode {
    cli::on_failed_print(|stream, why| {
        if matches!(stream, Stream::Stdout) && !why.contains("Broken pipe") {
            let _ = writeln!(io::stderr(), "error: cannot write to stdout: {why}");
        }
        process::exit(1)
    });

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
