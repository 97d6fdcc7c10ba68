//! Runs one sample, with a time limit.

use serde_json::{Value, json};
use std::{
    io::{self, Read},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// How a sample ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// Its exit code and its report both say so.
    Passed,
    /// The device lacks a feature.
    Waived,
    /// Anything else.
    Failed,
}

impl Outcome {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Passed => "PASS",
            Self::Waived => "WAIVED",
            Self::Failed => "FAIL",
        }
    }
}

/// One run of a sample.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// Why it did not pass.
    pub message: String,
    /// Its JSON report, or null.
    pub report: Value,
    /// How long it took.
    pub time: Duration,
}

impl Run {
    pub(crate) fn to_json(&self, name: &str) -> Value {
        let (result, seconds) = (self.outcome.word(), self.time.as_secs_f64());
        json!({ "name": name, "result": result, "seconds": seconds, "message": self.message, "report": self.report })
    }
}

/// Runs `program` with `flags` and `--json`.
pub fn run_sample(program: &Path, flags: &[&str], limit: Duration) -> Run {
    let started = Instant::now();
    let (outcome, message, report) = match output(program, flags, limit) {
        Err(error) => (Outcome::Failed, error.to_string(), Value::Null),
        Ok((status, stdout, stderr)) => {
            let report: Value = serde_json::from_str(&stdout).unwrap_or_default();
            let outcome = match (status.code(), report["result"].as_str()) {
                (Some(0), Some("PASS")) => Outcome::Passed,
                (Some(2), Some("WAIVED")) => Outcome::Waived,
                _ => Outcome::Failed,
            };
            let message = match report["error"].as_str() {
                Some(error) => error.into(),
                None if outcome == Outcome::Passed => String::new(),
                None => format!("ended without a verdict ({status})\n{stderr}").trim().into(),
            };
            (outcome, message, report)
        }
    };
    Run { outcome, message, report, time: started.elapsed() }
}

fn output(
    program: &Path,
    flags: &[&str],
    limit: Duration,
) -> io::Result<(ExitStatus, String, String)> {
    let mut command = Command::new(program);
    command
        .args(flags)
        .arg("--json")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    mpi::variables().for_each(|name| _ = command.env_remove(name));
    let cannot_start =
        |error| io::Error::other(format!("cannot start {}: {error}", program.display()));
    let mut child = command.spawn().map_err(cannot_start)?;
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok((
                status,
                stdout.join().unwrap_or_default(),
                stderr.join().unwrap_or_default(),
            ));
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("stopped after {} s", limit.as_secs_f64())))
}

/// A child blocks once a pipe is full, so each has its own reader.
fn drain(pipe: Option<impl Read + Send + 'static>) -> JoinHandle<String> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Run {
        run_sample(Path::new("/bin/sh"), &["-c", script], limit)
    }

    #[test]
    fn the_exit_code_and_the_report_must_agree() {
        for (result, code, outcome) in [
            ("PASS", 0, Outcome::Passed),
            ("WAIVED", 2, Outcome::Waived),
            ("PASS", 1, Outcome::Failed),
            ("FAIL", 0, Outcome::Failed),
            ("", 0, Outcome::Failed),
            ("", 2, Outcome::Failed),
        ] {
            let script = format!(r#"echo '{{"result": "{result}"}}'; exit {code}"#);
            assert_eq!(shell(&script, Duration::from_secs(60)).outcome, outcome, "{script}");
        }
    }

    #[test]
    fn a_crash_a_hang_and_a_missing_program_fail_with_a_reason() {
        let minute = Duration::from_secs(60);
        for (run, reason) in [
            (shell("echo ouch >&2; kill -9 $$", minute), "SIGKILL))\nouch"),
            (shell("exec sleep 60", Duration::from_millis(50)), "stopped after 0.05 s"),
            (run_sample(Path::new("/no/such/sample"), &[], minute), "cannot start /no/such/sample"),
        ] {
            assert_eq!(run.outcome, Outcome::Failed);
            assert!(run.message.contains(reason), "{}", run.message);
        }
    }
}
