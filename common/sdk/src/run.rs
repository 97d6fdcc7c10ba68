//! Runs a sample: reads its flags, calls it, and reports how it ended.

use crate::{Error, Result, Sample, error::Verdict, exhausted, flags, output, stdio, threads};
use clap::Parser;
use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, Write},
    os::fd::AsRawFd,
    process::ExitCode,
    sync::OnceLock,
};

/// A static, because a run may be ended from any thread.
static REPORTER: OnceLock<Reporter> = OnceLock::new();

/// Parses the command line into `A`, calls `body`, prints the `Result =` line or the JSON report,
/// and returns the exit code: 0 passed, 1 failed, 2 waived.
///
/// A `println!` or `eprintln!` that fails ends the program at once, with one line and exit code 1.
pub fn run<A: Parser>(body: impl FnOnce(A, &mut Sample) -> Result) -> ExitCode {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    let command = A::command();
    let reporter = REPORTER
        .get_or_init(|| Reporter { name: command.get_name().into(), json: OnceLock::new() });
    stdio::exit_on_failed_print(move |why| drop(reporter.without_stderr(Sample::default(), why)));
    let parsed = flags::parse::<A>(command, &words);

    let mut sample = Sample::default();
    let outcome = (|| {
        if parsed.as_ref().map_or_else(|_| flags::wants_json(&words), |(_, common)| common.json) {
            let _ = reporter.json.set(output::take_stdout()?);
        }
        reporter.watch_memory();
        threads::save_addresses();
        let (args, common) = parsed?;
        sample.run(common, |sample| body(args, sample).and_then(|()| require_spoiled()))
    })();
    reporter.finish(sample, outcome).unwrap_or_else(|error| stdio::stdout_failed(error))
}

/// A sample that passes with `CUDA_SAMPLES_EMULATOR_SPOIL` set shows nothing unless a kernel was spoiled.
fn require_spoiled() -> Result {
    if let Some(kernel) = driver::spoiled_kernel().map_err(Error::new)? {
        eprintln!("note: `{kernel}` was spoiled, and no check noticed");
    }
    Ok(())
}

struct Reporter {
    name: String,
    /// With `--json`, the real stdout.
    json: OnceLock<File>,
}

impl Reporter {
    /// Prepares the verdict for an allocation that fails.
    fn watch_memory(&self) {
        match self.json.get() {
            Some(out) => exhausted::report_to(out.as_raw_fd(), |error| {
                Sample::default().report(&self.name, "FAIL", Some(error)).to_string()
            }),
            None => exhausted::report_to(libc::STDOUT_FILENO, |_| "Result = FAIL".into()),
        }
    }

    /// Says on stderr why the sample did not pass, and gives the verdict. The error is stdout's.
    fn finish(&self, sample: Sample, outcome: Result) -> io::Result<ExitCode> {
        output::flush()?;
        if let Err(error) = &outcome {
            let label = if error.verdict == Verdict::Fail { "error" } else { "note" };
            if let Err(why) = writeln!(io::stderr(), "{label}: {error}") {
                let message = format!("cannot write to stderr: {why}; it was to say: {error}");
                return self.without_stderr(sample, message);
            }
        }
        self.verdict(sample, outcome.err())
    }

    fn without_stderr(&self, sample: Sample, message: String) -> io::Result<ExitCode> {
        writeln!(io::stdout(), "error: {message}")?; // `--json` discards this
        self.verdict(sample, Some(Error::new(message)))
    }

    fn verdict(&self, sample: Sample, error: Option<Error>) -> io::Result<ExitCode> {
        let (word, json_word, code) = match error.as_ref().map_or(Verdict::Pass, |it| it.verdict) {
            Verdict::Pass => ("PASS", "PASS", 0),
            Verdict::Fail => ("FAIL", "FAIL", 1),
            Verdict::Waived => ("WAIVED", "WAIVED", 2),
            Verdict::NoGpu => ("NO GPU", "WAIVED", 2),
        };
        match self.json.get() {
            Some(mut out) => writeln!(out, "{}", sample.report(&self.name, json_word, error))?,
            None => writeln!(io::stdout(), "Result = {word}")?,
        }
        Ok(ExitCode::from(code))
    }
}
