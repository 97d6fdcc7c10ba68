//! Runs a sample: reads its flags, calls it, and reports how it ended.

use crate::{Error, ErrorKind, Result, Sample, exhausted, flags, redirect, stdio, threads};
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
    run_with(None, body)
}

/// The processes that run one sample together, of which only one reports.
#[doc(hidden)]
pub trait Job {
    /// The flag that asks for it. A sample that lacks this flag always is one.
    fn flag(&self) -> &'static str;

    /// Joins the others.
    fn join(&self) -> Result;

    /// Whether this process is the one that reports, even if it could not join them.
    fn reports(&self) -> bool;

    /// The outcome of them all, given this one's.
    fn conclude(&self, outcome: Result) -> Result;
}

/// [`run`], as a part of a `job`.
#[doc(hidden)]
pub fn run_with<A: Parser>(
    job: Option<&dyn Job>,
    body: impl FnOnce(A, &mut Sample) -> Result,
) -> ExitCode {
    let with_own_flags = |matches: &mut ArgMatches, sample: &mut Sample| {
        body(A::from_arg_matches_mut(matches).map_err(flags::refusal)?, sample)
    };
    run_command(A::command(), job, Box::new(with_own_flags))
}

type Body<'a> = Box<dyn FnOnce(&mut ArgMatches, &mut Sample) -> Result + 'a>;

/// Not generic, so that it is compiled once and not in every sample.
fn run_command(command: Command, job: Option<&dyn Job>, body: Body) -> ExitCode {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    let reporter = REPORTER
        .get_or_init(|| Reporter { name: command.get_name().into(), json: OnceLock::new() });
    stdio::exit_on_failed_print(move |why| drop(reporter.without_stderr(Sample::default(), why)));
    let has_flag =
        job.is_some_and(|job| command.get_arguments().any(|it| it.get_id() == job.flag()));
    let parsed = flags::parse(command, &words);
    // These are needed even if the other flags are wrong.
    let is_given = |flag| match &parsed {
        Ok((matches, _)) => matches.get_flag(flag),
        Err(_) => flags::mentions(&words, flag),
    };
    let (job, json) = (job.filter(|job| !has_flag || is_given(job.flag())), is_given("json"));

    let mut sample = Sample::default();
    let outcome = (|| {
        let joined = job.map_or(Ok(()), Job::join);
        let reports = job.is_none_or(Job::reports);
        // One that could not join says why itself, since no other knows.
        sample.is_silent = !reports && joined.is_ok();
        if json || !reports {
            let stdout = redirect::take_stdout()?;
            if reports {
                let _ = reporter.json.set(stdout);
            }
        }
        reporter.watch_memory();
        threads::save_addresses();
        let (mut matches, common) = parsed?;
        joined?;
        sample.run(common, |sample| body(&mut matches, sample).and_then(|()| require_spoiled()))
    })();
    let outcome = match job {
        Some(job) => job.conclude(outcome),
        None => outcome,
    };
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
        redirect::flush()?;
        let (verdict, error) = judge(&mut sample, outcome);
        if let Some(error) = error.as_ref().filter(|_| !sample.is_silent) {
            let label = if verdict == Verdict::Fail { "error" } else { "note" };
            // In one write, or a launcher may put another line in the middle of it.
            if let Err(why) = io::stderr().write_all(format!("{label}: {error}\n").as_bytes()) {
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
