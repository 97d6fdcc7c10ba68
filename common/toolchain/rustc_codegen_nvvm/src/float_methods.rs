//! Gives floats the methods that `std` gives them, so that `x.exp()` means what it does on the host.
//!
//! Without them `fn sqrt(self) -> f32 { self.sqrt() }`, in a trait of the user's, would call itself.
//! They are a crate apart, since code for the GPU alone may use their names for something else.

use crate::{
    call::Call,
    diagnostics::{self, Outcome},
};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

const NAME: &str = "float_methods";
const SOURCE: &str = include_str!("../device/float_methods.rs");

/// Compiles the crate `name` with the methods, or without them if only that succeeds.
pub fn compile(call: &Call, name: &str, flags: Vec<String>, scratch: &Path) -> Result<Outcome> {
    let without = || diagnostics::compile(&mut call.command(), name);
    // A crate hands the methods on to all that depend on it, and nearly all depend on `support`.
    let Some(cuda_std) = call.dependency("cuda_std").filter(|_| name != "support") else {
        return without();
    };
    let library = build(call, cuda_std, flags, scratch)?;
    let mut rustc = call.command();
    rustc.arg(format!("--extern=force:{NAME}={}", library.display()));
    // They leave Rust-CUDA's import of `GpuFloat` unused, which must not stop the build.
    let with = diagnostics::compile(rustc.arg("--force-warn=unused_imports"), name)?;
    // Cargo panics if it hears of one crate twice. By then the methods have been accepted anyway.
    if with.is_success() || with.is_announced {
        return Ok(with);
    }
    Ok(Some(without()?).filter(Outcome::is_success).unwrap_or(with))
}

fn build(call: &Call, cuda_std: &Path, mut flags: Vec<String>, scratch: &Path) -> Result<PathBuf> {
    let stem = cuda_std.file_stem().context("cuda_std has no file")?.to_string_lossy();
    // Where the crates that depend on this one look.
    let library = cuda_std.with_file_name(stem.replace("cuda_std", NAME)).with_extension("rlib");
    let modified = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
    if modified(&library) > modified(cuda_std) {
        return Ok(library);
    }
    flags.extend([format!("--crate-name={NAME}"), format!("-Cmetadata={stem}")]);
    ensure!(call.compile_beside(SOURCE, "rlib", &flags, scratch)?, "cannot compile `{NAME}`");

    // In one step, since they may be reading it.
    fs::rename(scratch.join(format!("lib{NAME}.rlib")), &library)?;
    fs::remove_dir_all(scratch)?;
    Ok(library)
}
