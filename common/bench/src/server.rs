//! A sample or a peer that is running, and times its work on request.
//! The protocol is in `common/sdk/src/served.rs`.

use anyhow::{Context, Result, bail, ensure};
use std::{
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

pub struct Server {
    pub line: String,
    child: Child,
    answers: BufReader<ChildStdout>,
    /// The device memory that it has taken, besides its context.
    pub memory_bytes: u64,
}

impl Server {
    /// Starts a command `line` whose program is in `folder`, and waits until it has warmed up.
    pub fn start(folder: &Path, line: &str) -> Result<Self> {
        let mut words = line.split(' ');
        let program = folder.join(words.next().unwrap_or_default());
        let mut command = Command::new(&program);
        command
            .args(words)
            .env("CUDA_SAMPLES_BENCH", std::process::id().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        let answers = BufReader::new(child.stdout.take().context("there is no pipe")?);
        let mut server = Self { line: line.into(), child, answers, memory_bytes: 0 };
        server.memory_bytes = server.answer()?.parse()?;
        Ok(server)
    }

    fn answer(&mut self) -> Result<String> {
        for line in (&mut self.answers).lines() {
            if let Some(answer) = line?.strip_prefix("bench: ") {
                return Ok(answer.into());
            }
        }
        bail!("`{}` ended early, with {}", self.line, self.child.wait()?)
    }

    /// Sends it a line, and waits for the answer.
    pub fn ask(&mut self, request: &str) -> Result<String> {
        // If it has gone, the missing answer says so.
        let _ = writeln!(self.child.stdin.as_ref().context("there is no pipe")?, "{request}");
        self.answer()
    }

    /// The time between device events around this many runs.
    pub fn time(&mut self, repeats: u64) -> Result<Duration> {
        Ok(Duration::try_from_secs_f64(self.ask(&repeats.to_string())?.parse()?)?)
    }

    /// Ends one that has nothing left to check.
    pub fn stop(mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }

    /// Lets it check its result, without which its times mean nothing.
    pub fn finish(mut self) -> Result<()> {
        drop(self.child.stdin.take());
        io::copy(&mut self.answers, &mut io::sink())?;
        let status = self.child.wait()?;
        ensure!(status.success(), "`{}` failed its check, with {status}", self.line);
        Ok(())
    }
}
