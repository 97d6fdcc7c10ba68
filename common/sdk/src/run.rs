//! Runs a sample: reads its flags, calls it, and reports how it ended.

use crate::{Error, ErrorKind, Result, Sample, exhausted, flags, output, stdio, threads};
use clap::{ArgMatches, Command, Parser};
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
    let with_own_flags = |matches: &mut ArgMatches, sample: &mut Sample| {
        body(A::from_arg_matches_mut(matches).map_err(flags::refusal)?, sample)
    };
    run_command(A::command(), Box::new(with_own_flags))
}

type Body<'a> = Box<dyn FnOnce(&mut ArgMatches, &mut Sample) -> Result + 'a>;

/// Not generic, so that it is compiled once and not in every sample.
fn run_command(command: Command, body: Body) -> ExitCode {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    let reporter = REPORTER
        .get_or_init(|| Reporter { name: command.get_name().into(), json: OnceLock::new() });
    stdio::exit_on_failed_print(move |why| drop(reporter.without_stderr(Sample::default(), why)));
    let parsed = flags::parse(command, &words);

    let mut sample = Sample::default();
    let outcome = (|| {
        if parsed.as_ref().map_or_else(|_| flags::wants_json(&words), |(_, common)| common.json) {
            let _ = reporter.json.set(output::take_stdout()?);
        }
        reporter.watch_memory();
        threads::save_addresses();
        let (mut matches, common) = parsed?;
        sample.run(common, |sample| body(&mut matches, sample).and_then(|()| require_spoiled()))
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

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Pass,
    Fail,
    Waived,
    NoGpu,
}

/// The verdict, and why it is not a pass.
fn judge(sample: &mut Sample, outcome: Result) -> (Verdict, Option<String>) {
    let Err(error) = outcome else {
        let no_gpu = sample.no_gpu.take();
        return (if no_gpu.is_some() { Verdict::NoGpu } else { Verdict::Pass }, no_gpu);
    };
    let way_out = match error.kind() {
        ErrorKind::Unavailable => "\n--device=cpu runs on the CPU emulator instead.",
        ErrorKind::KernelFault if !sample.is_emulated() => "\n--device=cpu runs on the emulator.",
        _ => "",
    };
    let is_waived = error.kind() == ErrorKind::Unsupported;
    (if is_waived { Verdict::Waived } else { Verdict::Fail }, Some(format!("{error}{way_out}")))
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
                Sample::default().report(&self.name, "FAIL", Some(error.to_string())).to_string()
            }),
            None => exhausted::report_to(libc::STDOUT_FILENO, |_| "Result = FAIL".into()),
        }
    }

    /// Says on stderr why the sample did not pass, and gives the verdict. The error is stdout's.
    fn finish(&self, mut sample: Sample, outcome: Result) -> io::Result<ExitCode> {
        output::flush()?;
        let (verdict, error) = judge(&mut sample, outcome);
        if let Some(error) = &error {
            let label = if verdict == Verdict::Fail { "error" } else { "note" };
            if let Err(why) = writeln!(io::stderr(), "{label}: {error}") {
                let message = format!("cannot write to stderr: {why}; it was to say: {error}");
                return self.without_stderr(sample, message);
            }
        }
        self.verdict(sample, verdict, error)
    }

    fn without_stderr(&self, sample: Sample, message: String) -> io::Result<ExitCode> {
        writeln!(io::stdout(), "error: {message}")?; // `--json` discards this
        self.verdict(sample, Verdict::Fail, Some(message))
    }

    fn verdict(
        &self,
        sample: Sample,
        verdict: Verdict,
        error: Option<String>,
    ) -> io::Result<ExitCode> {
        let (word, json_word, code) = match verdict {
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
