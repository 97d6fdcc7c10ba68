//! Makes `cuda_builder` generate PTX with rustc's own NVPTX back end.
//!
//! The published crate of this name is a rustc plug-in. This one is a library for build scripts:
//! the script names itself as `RUSTC_WRAPPER` for the cargo run that `CudaBuilder` starts, and each
//! compiler call comes back to it. Build scripts use it through `kernel_build`.

mod attributes;
mod call;
mod cuda_std;
mod diagnostics;
mod float_methods;
mod link;
mod llvm;
mod options;
mod variables;
mod wrapper;

pub use variables::variables_read;

use anyhow::{Context, Result};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process,
};
use toolchain_probe::Arch;

/// Set only for the cargo run that builds kernels, to its target folder.
const WRAPPER_VARIABLE: &str = "CUDA_SAMPLES_RUSTC_WRAPPER";

/// If cargo started this process as its compiler wrapper, does that job and exits.
pub fn serve_as_wrapper() {
    let mut arguments = env::args().skip(1).peekable();
    if env::var_os(WRAPPER_VARIABLE).is_some() && arguments.peek().is_some() {
        process::exit(wrapper::run(arguments.collect()).unwrap_or_else(|error| {
            diagnostics::report(&format!("{error:#}"));
            1
        }));
    }
}

/// The settings that `CudaBuilder` has no field for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backend {
    /// The GPU target. It matters when it is later than `compute_80`, where `CudaBuilder`'s list ends.
    pub arch: Arch,
    /// Whether this is a debug build: overflow and `debug_assert!` panic, and a panic prints its message.
    pub panic_messages: bool,
}

impl Backend {
    /// The environment in which `CudaBuilder::build` uses this back end, with its files under
    /// `target_dir` and the standard library's sources in `rust_src`.
    pub fn environment(
        self,
        target_dir: &Path,
        rust_src: &Path,
    ) -> Result<Vec<(&'static str, OsString)>> {
        // CudaBuilder looks for its plug-in on the loader's path and puts the result in RUSTFLAGS.
        // So the folder's name both carries the settings to the wrapper and makes cargo rebuild
        // when they, or the toolchain, change. Every sample names the same folder and shares `core`.
        let folder = target_dir.join("backend").join(self.folder_name());
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join("librustc_codegen_nvvm.so"), ""))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let search: Vec<PathBuf> =
            [folder].into_iter().chain(env::split_paths(&inherited)).collect();
        Ok(vec![
            (WRAPPER_VARIABLE, target_dir.into()),
            ("RUSTC_WRAPPER", env::current_exe()?.into()),
            ("LD_LIBRARY_PATH", env::join_paths(search)?),
            // `-Zbuild-std` and the `ptx-kernel` calling convention are unstable.
            ("RUSTC_BOOTSTRAP", "1".into()),
            ("__CARGO_TESTS_ONLY_SRC_ROOT", rust_src.into()),
        ])
    }

    fn folder_name(self) -> String {
        let panics = if self.panic_messages { "debug" } else { "release" };
        format!("{}-{}-{panics}", env!("SOURCE_HASH"), self.arch)
    }

    fn from_folder_name(name: &str) -> Option<Self> {
        let mut parts = name.split('-').skip(1);
        Some(Self { arch: parts.next()?.parse().ok()?, panic_messages: parts.next()? == "debug" })
    }
}
