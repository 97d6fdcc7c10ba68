//! Builds and runs the CUDA C++ programs. Their sources are embedded, so that they travel with `dist`.

use anyhow::{Context, Result, ensure};
use std::{fs, process::Command};
use tempfile::TempDir;

const HEADER: &str = include_str!("../peers/timing.cuh");

/// Each program's name, source and libraries.
const PROGRAMS: &[(&str, &str, &[&str])] = &[
    ("sgemm", include_str!("../peers/sgemm.cu"), &["-lcublas"]),
    ("tiled", include_str!("../peers/tiled.cu"), &[]),
    ("pi", include_str!("../peers/pi.cu"), &[]),
    ("copy", include_str!("../peers/copy.cu"), &[]),
];

pub struct Peers(TempDir);

impl Peers {
    pub fn build() -> Result<Self> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("timing.cuh"), HEADER)?;
        let mut builds = Vec::new();
        for (name, source, libraries) in PROGRAMS {
            let file = format!("{name}.cu");
            fs::write(folder.path().join(&file), source)?;
            let mut nvcc = Command::new("nvcc");
            nvcc.current_dir(&folder).args([
                "-O3",
                "-std=c++17",
                "-arch=native",
                "-o",
                name,
                &file,
            ]);
            let build = nvcc.args(*libraries).spawn();
            builds.push((file, build.context("the peers need `nvcc`, from the CUDA toolkit")?));
        }
        for (file, mut build) in builds {
            ensure!(build.wait()?.success(), "nvcc cannot build {file}");
        }
        Ok(Self(folder))
    }

    /// Runs a command line such as `sgemm 4096`, and returns the rate that it prints.
    pub fn rate(&self, line: &str) -> Result<f64> {
        let mut words = line.split(' ');
        let program = self.0.path().join(words.next().unwrap_or_default());
        let output = Command::new(program).args(words).output()?;
        ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    }
}
