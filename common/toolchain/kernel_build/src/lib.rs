//! Builds a kernel crate to PTX from a sample's build script.
//!
//! ```no_run
//! use kernel_build::Embed;
//!
//! kernel_build::cuda_builder("../../../kernels/vector_add").embed();
//! ```
//!
//! `sdk::ptx!` then puts the module in the program.

mod inputs;
mod manifest;
mod turn;

use anyhow::{Context, Result, anyhow};
use cuda_builder::{CudaBuilder, NvvmArch};
use jobserver::Client;
use manifest::Manifest;
use rustc_codegen_nvvm::Backend;
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process,
    sync::LazyLock,
};
use toolchain_probe::{ARCH_VARIABLE, Arch, DEBUG_VARIABLE, Rustc};

/// Where the inner cargo keeps its intermediate files.
const BUILD_DIR: &str = "CARGO_BUILD_BUILD_DIR";

/// The outer cargo's job slots.
// SAFETY: it is read before the script opens any file, so the descriptors are those that cargo passed.
static OUTER_JOBS: LazyLock<Option<Client>> = LazyLock::new(|| unsafe { Client::from_env() });

/// A `CudaBuilder` for the kernel crate in `folder`, set up for stable Rust with no CUDA toolkit.
///
/// Call it before the script does anything else: the kernel build runs the script again as its
/// compiler wrapper, and in those runs this call does not return. It configures the build through
/// the environment, so finish with one builder before asking for the next.
#[must_use = "call `embed` to build the kernels"]
pub fn cuda_builder(folder: impl AsRef<Path>) -> CudaBuilder {
    rustc_codegen_nvvm::serve_as_wrapper();
    LazyLock::force(&OUTER_JOBS);
    or_stop(configure(folder.as_ref()))
}

/// The last step of a build script.
pub trait Embed {
    /// Builds the kernels, leaves the PTX where `sdk::ptx!` finds it, and has cargo run the script
    /// again when anything that went into it changes. A failure ends the script.
    fn embed(self);
}

impl Embed for CudaBuilder {
    fn embed(mut self) {
        let own_copy = self.ptx_file_copy_path.take();
        let folder = PathBuf::from(env::var_os(BUILD_DIR).unwrap_or_default());
        let built = or_stop(turn::take(&folder, OUTER_JOBS.clone(), || self.build()));
        // The compiler has already said what is wrong.
        let ptx = or_stop(built.map_err(|error| anyhow!("cannot build the kernels: {error}")));
        let embedded = or_stop(out_dir()).join(ptx.file_name().unwrap_or_default());
        for copy in [embedded].into_iter().chain(own_copy) {
            or_stop(
                fs::copy(&ptx, &copy).with_context(|| format!("cannot write {}", copy.display())),
            );
        }
        or_stop(inputs::watch(&ptx, &folder));
    }
}

fn configure(folder: &Path) -> Result<CudaBuilder> {
    let rustc = Rustc::find().map_err(anyhow::Error::msg)?;
    let rust_src = rustc.rust_src().context(
        "kernels need the standard library's sources: run `rustup component add rust-src`",
    )?;
    let manifest = Manifest::read(folder)?;
    // The lock file changes whenever the workspace gains a package.
    for file in ["Cargo.toml"].into_iter().chain(manifest.has_own_libraries.then_some("Cargo.lock"))
    {
        println!("cargo::rerun-if-changed={}", manifest.workspace.join(file).display());
    }

    let arch = match (manifest.arch, setting(ARCH_VARIABLE)) {
        (Some(needed), _) => needed,
        (None, Some(name)) => name.parse().map_err(|why| anyhow!("{ARCH_VARIABLE}: {why}"))?,
        (None, None) => Arch::DEFAULT,
    };
    let panic_messages = setting(DEBUG_VARIABLE).is_some_and(|value| value != "0");

    let target_dir = shared_folder(&out_dir()?, &manifest.build_dir).join("cuda-builder");
    let mut variables = Backend { arch, panic_messages }.environment(&target_dir, &rust_src)?;
    variables.push(("CARGO_TARGET_DIR", target_dir.clone().into()));
    variables.push((BUILD_DIR, target_dir.into()));
    variables.push(("PATH", path_with_this_cargo()?));
    variables.extend(env::var_os("NUM_JOBS").map(|jobs| ("CARGO_BUILD_JOBS", jobs)));
    // SAFETY: a build script has one thread.
    unsafe {
        variables.into_iter().for_each(|(name, value)| env::set_var(name, value));
        // The inner cargo must not wait for the outer one's job slots while others wait for it.
        env::remove_var("CARGO_MAKEFLAGS");
    }
    Ok(CudaBuilder::new(folder).arch(nearest_known(arch)))
}

/// The outer build's folder, so that all samples and profiles share one `core`. How deep in it
/// `OUT_DIR` lies is cargo's own affair.
fn shared_folder<'a>(out_dir: &'a Path, configured: &'a Path) -> &'a Path {
    // A folder named by `--target-dir` is not in the configuration, but cargo tags the ones it makes.
    let is_tagged = |folder: &Path| {
        fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.contains("cargo"))
    };
    let mut above = out_dir.ancestors();
    above.find(|&folder| folder == configured || is_tagged(folder)).unwrap_or(out_dir)
}

/// `CudaBuilder` also derives `CUDA_ARCH` from this, which `cuda_std` knows up to 800.
fn nearest_known(arch: Arch) -> NvvmArch {
    match arch.capability() {
        ..=60 => NvvmArch::Compute60,
        61 => NvvmArch::Compute61,
        62..=69 => NvvmArch::Compute62,
        70..=71 => NvvmArch::Compute70,
        72..=74 => NvvmArch::Compute72,
        75..=79 => NvvmArch::Compute75,
        80.. => NvvmArch::Compute80,
    }
}

/// `CudaBuilder` runs whichever `cargo` is first on the path.
fn path_with_this_cargo() -> Result<OsString> {
    let cargo = env::var_os("CARGO").map(PathBuf::from);
    let folder = cargo.as_deref().and_then(Path::parent).map(Path::to_owned);
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(folder.into_iter().chain(env::split_paths(&path)))?)
}

fn setting(variable: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var(variable).ok().filter(|value| !value.is_empty())
}

fn out_dir() -> Result<PathBuf> {
    env::var_os("OUT_DIR").map(PathBuf::from).context("kernel_build works only in a build script")
}

fn or_stop<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        process::exit(1)
    })
}
