//! What the end-to-end tests share. They run what `cargo xtask test` has built into `bin/`.

mod machine;
pub mod ptx;
pub mod scratch;

pub use machine::Machine;

use serde_json::Value;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The top of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder that cargo builds this profile's programs into.
pub fn profile_dir() -> PathBuf {
    let program = env::current_exe().unwrap();
    let is_profile = |it: &&Path| it.ends_with("release") || it.ends_with("debug");
    program.ancestors().find(is_profile).expect("a profile's folder").into()
}

/// The samples' manifests that have this text, end to end.
pub fn manifests_with(text: &str) -> String {
    let folders = |parent: PathBuf| parent.read_dir().unwrap().map(|it| it.unwrap().path());
    let samples = folders(root().join("samples")).filter(|it| it.is_dir()).flat_map(folders);
    let manifests = samples.filter_map(|sample| fs::read_to_string(sample.join("Cargo.toml")).ok());
    manifests.filter(|manifest| manifest.contains(text)).collect()
}

/// The names of the files in one of `bin/`'s folders, but for the links to the user's projects.
pub fn built(folder: &str) -> Vec<String> {
    let entries = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    let categories =
        entries(root().join("samples")).filter(|category| !category.ends_with("projects"));
    let samples: Vec<PathBuf> = categories.flat_map(entries).collect();
    let is_ours = |name: &String| {
        name.ends_with(".ptx") || samples.iter().any(|sample| sample.join(name).exists())
    };
    let names = entries(root().join("bin").join(folder))
        .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
    let mut names: Vec<String> = names.filter(is_ours).collect();
    assert!(!names.is_empty(), "run `cargo xtask test`");
    names.sort();
    names
}

/// The command `cargo xtask`, at the top of the workspace.
pub fn xtask() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("xtask").current_dir(root());
    cargo
}

/// Runs a sample's command line on the emulator, with the sanitizer on.
pub fn sanitized(line: &str) -> Ended {
    Machine::bare().run(&format!("{line} --sanitize"))
}

/// [`sanitized`], which must pass.
#[track_caller]
pub fn passes(line: &str) -> Ended {
    sanitized(line).exits(0).prints("Result = PASS")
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
