//! Takes a module of cases from source to verdict, and cuts a failing case down.

use crate::{
    case::{self, Case},
    project::Project,
};
use anyhow::{Context, Result, bail};
use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    thread,
};

pub struct Rig {
    pub project: Project,
    /// The program that launches a module's kernels.
    pub replay: PathBuf,
    pub device: String,
    pub has_ptxas: bool,
}

pub struct Failure {
    pub case: Case,
    pub reason: String,
}

impl Rig {
    /// The first of the cases that does not build, assemble or agree with the host.
    pub fn first_failure(&self, cases: &[Case]) -> Result<Option<Failure>> {
        let Some(reason) = self.complaint(cases)? else { return Ok(None) };
        let named = reason.split("case_").skip(1).find_map(|rest| {
            cases.get(rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()?)
        });
        if let Some(case) = named.or((cases.len() == 1).then(|| &cases[0])) {
            return Ok(Some(Failure { case: case.clone(), reason }));
        }
        // If even a module of no cases fails, the machine is to blame.
        if let Some(reason) = self.complaint(&[])? {
            bail!("{}", reason.trim_start_matches("error: "));
        }
        let (first, second) = cases.split_at(cases.len() / 2);
        match self.first_failure(first)? {
            None => Ok(Some(self.first_failure(second)?.context(reason)?)),
            found => Ok(found),
        }
    }

    /// Removes statements for as long as the case still fails in a module of its own.
    pub fn reduce(&self, mut failure: Failure) -> Result<Failure> {
        loop {
            let smaller = failure.case.smaller();
            match self.first_failure(&smaller)? {
                Some(next) => failure = next,
                None => break,
            }
        }
        Ok(self.first_failure(&[failure.case.clone()])?.unwrap_or(failure))
    }

    fn complaint(&self, cases: &[Case]) -> Result<Option<String>> {
        fs::write(self.project.source(), case::source(cases))?;
        let (on_host, built) = both(|| self.project.run_on_host(), || self.project.build_kernels());
        on_host?;
        if let Some(complaint) = complaint_in(built?) {
            return Ok(Some(complaint));
        }
        let (assembled, ran) = both(|| self.assemble(), || self.launch());
        Ok(ran?.or(assembled?))
    }

    fn assemble(&self) -> Result<Option<String>> {
        if !self.has_ptxas {
            return Ok(None);
        }
        let mut ptxas = Command::new("ptxas");
        // Otherwise each kernel with an indirect call has all the formatting code compiled again.
        ptxas.args(["--compile-only", "--gpu-name=sm_90", "--output-file=/dev/null"]);
        ptxas.arg(self.project.ptx());
        Ok(complaint_in(ptxas.output().context("cannot run ptxas")?))
    }

    fn launch(&self) -> Result<Option<String>> {
        let mut replay = Command::new(&self.replay);
        replay.arg(format!("--device={}", self.device)).arg("--module").arg(self.project.ptx());
        replay.args(self.device.starts_with("cpu").then_some("--sanitize"));
        Ok(complaint_in(replay.output().context("cannot run replay")?))
    }
}

fn complaint_in(output: Output) -> Option<String> {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = if said.trim().is_empty() { output.status.to_string() } else { said.trim().into() };
    (!output.status.success()).then_some(said)
}

fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().expect("it returns its errors"), second)
    })
}
