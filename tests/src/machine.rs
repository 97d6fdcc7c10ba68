//! Runs samples on a machine of the test's own making, whatever the real one has.

use crate::{Ended, profile_dir, root};
use std::{fs, path::PathBuf, process::Command};
use tempfile::TempDir;

/// A file system to probe, a driver library and an environment.
pub struct Machine {
    files: TempDir,
    library: PathBuf,
    variables: Vec<(String, String)>,
}

impl Machine {
    /// No NVIDIA hardware, no driver, none of NVIDIA's libraries and no MPI.
    pub fn bare() -> Self {
        let files = TempDir::new().unwrap();
        Self { library: files.path().join("libcuda.so.1"), files, variables: Vec::new() }
    }

    /// The fake driver, with devices such as `9.0x132,7.5x40`.
    pub fn with_gpus(devices: &str) -> Self {
        let library = profile_dir().join("examples/libfake_driver.so");
        assert!(library.exists(), "run `cargo xtask test`, which builds the fake driver");
        Self { library, ..Self::bare() }.env("FAKE_DEVICES", devices)
    }

    /// Uses a copy of the driver library in which a function goes by another name.
    pub fn without_function(self, name: &str) -> Self {
        let mut bytes = fs::read(&self.library).unwrap();
        while let Some(at) = bytes.windows(name.len()).position(|it| it == name.as_bytes()) {
            bytes[at] = b'_';
        }
        let library = self.files.path().join("libcuda.so.1");
        fs::write(&library, bytes).unwrap();
        Self { library, ..self }
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Adds a file.
    pub fn file(self, path: &str, content: &str) -> Self {
        let path = self.files.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Adds a copy of the driver library, which also stands in for NVIDIA's others.
    pub fn library_at(self, path: &str) -> Self {
        let this = self.file(path, "");
        fs::copy(&this.library, this.path(path)).unwrap();
        this
    }

    /// Where one of its files really is.
    pub fn path(&self, path: &str) -> PathBuf {
        self.files.path().join(path)
    }

    /// The command for a line such as `matrixMul --size=3`.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap();
        let sample = root().join("bin/linux/release").join(name);
        let mut command =
            Command::new(if sample.exists() { sample } else { profile_dir().join(name) });
        command.args(words);
        self.prepare(&mut command);
        command
    }

    /// The command for a line under one of `prlimit`'s limits, such as `--fsize=100`.
    pub fn limited(&self, limit: &str, line: &str) -> Command {
        let (sample, mut prlimit) = (self.command(line), Command::new("prlimit"));
        prlimit.args(["--core=0", limit]).arg(sample.get_program()).args(sample.get_args());
        self.prepare(&mut prlimit);
        prlimit
    }

    /// Has a command, and the samples that it starts, see this machine.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env_remove("CUDA_SAMPLES_DEVICE").env_remove("CUDA_VISIBLE_DEVICES");
        command
            .env("CUDA_SAMPLES_LIBCUDA", &self.library)
            .env("CUDA_SAMPLES_LIBRARIES", self.files.path())
            .env("CUDA_SAMPLES_LIBMPI", self.files.path().join("libmpi.so"))
            .env("CUDA_SAMPLES_PROBE_ROOT", self.files.path());
        command.envs(self.variables.iter().cloned())
    }

    /// Runs a line such as `matrixMul --size=3`.
    pub fn run(&self, line: &str) -> Ended {
        Ended::of(&mut self.command(line))
    }
}
