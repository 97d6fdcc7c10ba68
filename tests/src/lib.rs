//! What the end-to-end tests share. They run what `cargo xtask test` has built into `bin/`.

mod machine;
pub mod ptx;
pub mod scratch;

pub use machine::Machine;

use serde_json::Value;
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// The top of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder that cargo builds this profile's programs into.
pub fn profile_dir() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().into()
}

/// The names in one of `bin/`'s folders.
pub fn built(folder: &str) -> Vec<String> {
    let entries = root().join("bin").join(folder).read_dir().expect("run `cargo xtask test`");
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(!names.is_empty(), "run `cargo xtask test`");
    names.sort();
    names
}

/// How a program ended.
#[derive(Debug)]
pub struct Ended {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// What it complained of.
    pub stderr: String,
}

impl Ended {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn require(self, holds: bool, what: &str) -> Self {
        assert!(holds, "expected {what}; exit {:?}\n{}\n{}", self.code, self.stdout, self.stderr);
        self
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.require(holds, &format!("exit {code}"))
    }

    /// Asserts that stdout has `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.require(holds, &format!("{text:?} on stdout"))
    }

    /// Asserts that stderr has `text`.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.require(holds, &format!("{text:?} on stderr"))
    }

    /// Stdout, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
