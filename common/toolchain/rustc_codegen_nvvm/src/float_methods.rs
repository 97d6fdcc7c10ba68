//! Lets `x.exp()` do without an import on the GPU, as it does on the host.
//!
//! A float's own methods take precedence over any trait's, such as a faster `sin` of the user's. So
//! they are a crate apart, which only a crate that does not compile without them is given.

use crate::call::Call;
use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

const SOURCE: &str = include_str!("../device/float_methods.rs");

/// Compiles the methods, and returns the flag that gives them to the crate of `call`.
pub fn provide(
    call: &Call,
    cuda_std: &Path,
    mut flags: Vec<String>,
    scratch: &Path,
) -> Result<String> {
    let stem = cuda_std.file_stem().context("cuda_std has no file")?.to_string_lossy();
    let name = "float_methods";
    flags.extend([format!("--crate-name={name}"), format!("-Cmetadata={stem}")]);
    let is_built = call.compile_beside(SOURCE, "rlib", &flags, scratch)?;
    ensure!(is_built, "cannot compile the floats' methods");

    // Where the crates that depend on this one look, and in one step: they may be reading it.
    let library = cuda_std.with_file_name(stem.replace("cuda_std", name)).with_extension("rlib");
    fs::rename(scratch.join(format!("lib{name}.rlib")), &library)?;
    fs::remove_dir_all(scratch)?;
    Ok(format!("--extern=force:{name}={}", library.display()))
}
