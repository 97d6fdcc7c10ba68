//! Compiles a source file twice: as a kernel crate, the way a user's project does, and for the host.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Output},
};

const PATCHES: [&str; 3] = ["cuda_std_macros", "find_cuda_helper", "rustc_codegen_nvvm"];

const BUILD_SCRIPT: &str = r#"use kernel_build::Embed;
fn main() { kernel_build::cuda_builder("kernels").copy_to("cases.ptx").embed() }"#;

/// A workspace in the target folder, which shares that folder's builds.
pub struct Project {
    folder: PathBuf,
    target_dir: PathBuf,
    _lock: File,
}

impl Project {
    pub fn create(root: &Path, target_dir: &Path, is_unguarded: bool) -> Result<Self> {
        let folder = target_dir.join("fuzz");
        fs::create_dir_all(folder.join("kernels"))?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().context("another `cargo xtask fuzz` is running")?;

        // A JSON string is a TOML string too.
        let dependency = |name: &str, parent: &str| {
            format!("{name}.path = {}\n", json!(root.join(parent).join(name).to_string_lossy()))
        };
        let toolchain = |name| dependency(name, "common/toolchain");
        let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        let manifest = format!(
            "{}[lib]\npath = \"empty.rs\"\n[build-dependencies]\n{}\
             [workspace]\nmembers = [\"kernels\"]\n[patch.crates-io]\n{}",
            package("fuzz_module"),
            toolchain("kernel_build"),
            PATCHES.map(toolchain).concat()
        );
        let kernels = format!(
            "{}[lib]\npath = \"cases.rs\"\ncrate-type = [\"cdylib\"]\n\
             [dependencies]\ncuda_std = \"0.2\"\n{}\
             [features]\nmiscompile-addresses = []\ndefault = [{}]\n",
            package("fuzz_kernels"),
            dependency("support", "kernels"),
            if is_unguarded { "\"miscompile-addresses\"" } else { "" }
        );
        let files = [
            ("Cargo.toml", &*manifest),
            ("Cargo.lock", &fs::read_to_string(root.join("Cargo.lock"))?),
            ("build.rs", BUILD_SCRIPT),
            ("empty.rs", ""),
            ("kernels/Cargo.toml", &kernels),
        ];
        files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(Self { folder, target_dir: target_dir.into(), _lock: lock })
    }

    pub fn source(&self) -> PathBuf {
        self.folder.join("kernels/cases.rs")
    }

    pub fn ptx(&self) -> PathBuf {
        self.folder.join("cases.ptx")
    }

    /// The host's results, where `replay` looks for them.
    pub fn expected(&self) -> PathBuf {
        self.ptx().with_extension("txt")
    }

    /// Builds the PTX. A failure is a finding, so it is left to the caller.
    pub fn build_kernels(&self) -> Result<Output> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["check", "--release", "--quiet"]).env("CARGO_TARGET_DIR", &self.target_dir);
        cargo.current_dir(&self.folder).output().context("cannot run cargo")
    }

    /// Writes the expected results. Unoptimised, the host shares no faulty pass with the device.
    pub fn run_on_host(&self) -> Result<()> {
        let program = self.folder.join("host");
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-Copt-level=0", "-Ccodegen-units=1"]);
        succeed(rustc.arg(self.source()).arg("-o").arg(&program))?;
        Ok(fs::write(self.expected(), succeed(&mut Command::new(program))?)?)
    }
}

fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "the generator has made a faulty program: {command:?} ended with {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}
