//! Makes sure that the standard library's sources are there: kernels are built with their own `core`.

use crate::process;
use anyhow::{Context, Result, ensure};
use std::{fs, io, process::Command};
use toolchain_probe::Rustc;

pub fn ensure() -> Result<()> {
    let rustc = Rustc::find().map_err(anyhow::Error::msg)?;
    if rustc.rust_src().is_none() {
        install(&rustc).context("cannot get rust-src (try `rustup component add rust-src`)")?;
    }
    Ok(())
}

fn install(rustc: &Rustc) -> Result<()> {
    match process::find("micromamba").zip(rustc.rust_src_cache()) {
        Some((micromamba, cache)) => {
            eprintln!(
                "Getting rust-src {} from conda-forge, into {}",
                rustc.version,
                cache.display()
            );
            // Unpacked beside its place and then renamed, so that half a download is never found.
            let partial = cache.with_added_extension(format!("partial-{}", std::process::id()));
            let mut create = Command::new(micromamba);
            create.args(["create", "--yes", "--quiet", "--no-deps", "--override-channels"]);
            create.args([
                "--channel=conda-forge",
                &format!("rust-src=={}", rustc.version),
                "--prefix",
            ]);
            let unpacked = process::run(create.arg(&partial).stdout(io::stderr()));
            // Another build may have finished first.
            if unpacked.is_ok() && rustc.rust_src().is_none() {
                let _ = fs::remove_dir_all(&cache);
                fs::rename(&partial, &cache)?;
            }
            let _ = fs::remove_dir_all(&partial);
            unpacked?;
        }
        None => {
            process::run(Command::new("rustup").args(["component", "add", "rust-src"]))?;
        }
    }
    ensure!(rustc.rust_src().is_some(), "it was installed, but not for Rust {}", rustc.version);
    Ok(())
}
