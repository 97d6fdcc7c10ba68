//! A command line of rustc's, as cargo wrote it.

use anyhow::{Context, Result};
use std::{
    env, fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// One call from cargo: rustc (or clippy, then rustc) and its arguments.
pub struct Call(pub Vec<String>);

impl Call {
    /// The values of a flag that takes its value as the next argument.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub fn value<'a>(&'a self, flag: &'a str) -> Result<&'a str> {
        self.values(flag).next().with_context(|| format!("cargo gave rustc no {flag}"))
    }

    /// Removes each `flag value` pair whose value is unwanted.
    pub fn remove(&mut self, flag: &str, unwanted: impl Fn(&str) -> bool) {
        while let Some(at) = self.0.windows(2).position(|p| p[0] == flag && unwanted(&p[1])) {
            self.0.drain(at..at + 2);
        }
    }

    /// The crate's root file.
    pub fn root(&mut self) -> Result<&mut String> {
        self.0.iter_mut().find(|it| it.ends_with(".rs")).context("cargo gave rustc no source file")
    }

    /// What tells this build of the crate from others, in the names of its files.
    pub fn variant(&self) -> &str {
        self.values("-C").find_map(|flag| flag.strip_prefix("extra-filename=")).unwrap_or_default()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    pub fn run(&self) -> Result<i32> {
        let status = self.command().status();
        Ok(status.with_context(|| format!("cannot run {}", self.0[0]))?.code().unwrap_or(1))
    }

    /// The file of a direct dependency, under whatever name the manifest gives it.
    pub fn dependency(&self, name: &str) -> Option<&Path> {
        let mut files =
            self.values("--extern").filter_map(|it| Some(Path::new(it.split_once('=')?.1)));
        let start = format!("lib{name}-");
        files.find(|file| {
            file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&start))
        })
    }

    /// Compiles `source` into `folder`, with this crate's dependencies. True if that succeeds.
    pub fn compile_beside(
        &self,
        source: &str,
        kind: &str,
        flags: &[String],
        folder: &Path,
    ) -> Result<bool> {
        fs::create_dir_all(folder)?;
        let mut rustc = rustc();
        rustc.args(["-", "--edition=2024", "--crate-type", kind, "--target", TARGET]).args(flags);
        // The working directory is part of a crate's hash, and cargo's differs from crate to crate.
        rustc.arg("--out-dir").arg(folder).current_dir(folder.parent().unwrap_or(folder));
        for flag in ["-L", "--extern"] {
            rustc.args(self.values(flag).flat_map(|value| [flag, value]));
        }
        let mut child = rustc.stdin(Stdio::piped()).spawn()?;
        child.stdin.take().context("no stdin")?.write_all(source.as_bytes())?;
        Ok(child.wait()?.success())
    }
}

pub fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}
