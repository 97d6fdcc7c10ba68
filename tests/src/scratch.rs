//! A workspace of the tests' own, with a copy of the toolchain, which they are free to edit and break.

use crate::{Ended, profile_dir, root};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// What is copied from the real workspace.
const COPIED: &[&str] = &[
    "Cargo.lock",
    "rust-toolchain.toml",
    ".cargo",
    "common/cli",
    "common/diagnosis",
    "common/toolchain",
    "common/runner",
    "common/mpi",
    // Cargo reads the manifests of `mpi`'s optional dependencies, though it builds none of them.
    "common/sdk",
    "common/runtime",
    "common/driver",
    "common/emulator",
    "kernels/support",
    "xtask",
];

/// A workspace in the target folder. Its own target folder outlives a run, to speed up the next.
pub struct Scratch {
    /// Its top. The name has a space and an accent, as users' paths do.
    pub root: PathBuf,
}

impl Scratch {
    /// Makes the workspace afresh, with no samples.
    pub fn create() -> Self {
        let this = Self { root: profile_dir().with_file_name("tmp").join("scratch café") };
        for leftover in ["samples", "kernels", "helper", "bin"] {
            let _ = fs::remove_dir_all(this.root.join(leftover));
        }
        COPIED.iter().for_each(|path| this.copy(Path::new(path)));
        let manifest = fs::read_to_string(root().join("Cargo.toml")).unwrap();
        let (before, rest) = manifest.split_once("members = [").unwrap();
        let after = rest.split_once("\n]\n").unwrap().1;
        let members =
            r#"members = ["common/toolchain/*", "kernels/*", "samples/[0-9]_*/*", "xtask"]"#;
        this.write("Cargo.toml", &format!("{before}{members}\n{after}"));
        this
    }

    fn copy(&self, path: &Path) {
        match root().join(path).read_dir() {
            Ok(entries) => {
                entries.for_each(|entry| self.copy(&path.join(entry.unwrap().file_name())))
            }
            Err(_) => self.write(path, &fs::read_to_string(root().join(path)).unwrap()),
        }
    }

    /// Writes a file, unless it has this content already.
    pub fn write(&self, path: impl AsRef<Path>, content: &str) {
        let path = self.root.join(path);
        if fs::read_to_string(&path).ok().as_deref() != Some(content) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Replaces text that must be in a file.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from:?}");
        self.write(path, &text.replace(from, to));
    }

    /// Adds a sample that prints its arguments and its PTX, with a kernel crate that has `source`.
    pub fn add_sample(&self, name: &str, source: &str) {
        let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        let library = "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[dependencies]\ncuda_std.workspace = true\n";
        let kernels = package(&format!("{name}_kernels")) + library + "support.workspace = true\n";
        self.write(format!("kernels/{name}/Cargo.toml"), &kernels);
        self.write(
            format!("kernels/{name}/src/lib.rs"),
            &format!("#![no_std]\nuse cuda_std::*;\n{source}"),
        );

        let folder = Path::new("samples/0_Tests").join(name);
        let manifest = package(name) + "[build-dependencies]\nkernel_build.workspace = true\n";
        self.write(folder.join("Cargo.toml"), &manifest);
        let build = format!("kernel_build::cuda_builder(\"../../../kernels/{name}\").embed()");
        self.write(
            folder.join("build.rs"),
            &format!("use kernel_build::Embed; fn main() {{ {build} }}"),
        );
        let ptx = format!("include_str!(concat!(env!(\"OUT_DIR\"), \"/{name}_kernels.ptx\"))");
        let main = format!(
            "fn main() {{ print!(\"{{:?}}\\n{{}}\", std::env::args().collect::<Vec<_>>(), {ptx}) }}"
        );
        self.write(folder.join("src/main.rs"), &main);
    }

    /// The command `cargo xtask` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg("xtask").args(line.split_whitespace()).current_dir(&self.root);
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("CUDA_SAMPLES_")) {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_TARGET_DIR", self.root.join("target")).env("CARGO_TERM_COLOR", "never");
        cargo
    }

    /// Runs [`Scratch::command`].
    pub fn xtask(&self, line: &str) -> Ended {
        Ended::of(&mut self.command(line))
    }
}
