//! The Rust compiler in use, and the two parts of it that kernels need.

use std::{env, path::PathBuf, process::Command};

const OLDEST_MINOR: u32 = 95;
const NEWEST_TESTED_MINOR: u32 = 95;

/// A Rust compiler that can build kernels.
#[derive(Debug)]
pub struct Rustc {
    /// Its release, such as `1.95.0`.
    pub version: String,
    /// The shared LLVM library that it ships with.
    pub llvm: PathBuf,
    sysroot: PathBuf,
}

impl Rustc {
    /// Finds the compiler that cargo uses. The error is one line that says what is wrong with it.
    pub fn find() -> Result<Self, String> {
        let banner = ask("--version")?;
        let version = banner.split(' ').nth(1).unwrap_or_default().to_owned();
        if minor(&version) < OLDEST_MINOR {
            return Err(format!("kernels need Rust 1.{OLDEST_MINOR} or later, not {banner}"));
        }
        let sysroot = PathBuf::from(ask("--print=sysroot")?);
        let libraries = sysroot.join("lib");
        let llvm = (libraries.read_dir().into_iter().flatten().flatten())
            .find(|entry| entry.file_name().to_string_lossy().starts_with("libLLVM.so"))
            .ok_or_else(|| {
                let place = libraries.display();
                format!("this rustc has no shared libLLVM in {place}; install Rust with rustup")
            })?;
        Ok(Self { version, llvm: llvm.path(), sysroot })
    }

    /// A warning, if this compiler is newer than any that the toolchain was tested with.
    pub fn untested(&self) -> Option<String> {
        let version = &self.version;
        (minor(version) > NEWEST_TESTED_MINOR)
            .then(|| format!("kernels are tested with Rust 1.{NEWEST_TESTED_MINOR}, not {version}"))
    }

    /// The standard library's sources: in the sysroot, at `RUST_SRC_PATH`, or in the user's cache.
    pub fn rust_src(&self) -> Option<PathBuf> {
        const LIBRARY: &str = "lib/rustlib/src/rust/library";
        let places = [
            Some(self.sysroot.join(LIBRARY)),
            env::var_os("RUST_SRC_PATH").map(PathBuf::from),
            self.rust_src_cache().map(|prefix| prefix.join(LIBRARY)),
        ];
        places.into_iter().flatten().find(|library| library.join("core/Cargo.toml").is_file())
    }

    /// Where `xtask` unpacks this version's `rust-src` when it does not come from rustup.
    pub fn rust_src_cache(&self) -> Option<PathBuf> {
        let cache = (env::var_os("XDG_CACHE_HOME").map(PathBuf::from))
            .filter(|path| path.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(cache.join("rust-cuda-samples").join(format!("rust-src-{}", self.version)))
    }
}

fn ask(question: &str) -> Result<String, String> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let failure = |why: &dyn std::fmt::Display| format!("`rustc {question}` failed: {why}");
    let output = Command::new(rustc).arg(question).output().map_err(|error| failure(&error))?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn minor(version: &str) -> u32 {
    version.split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0)
}
