//! `dist`: one archive of the binaries, for a machine without Rust.

use crate::{
    build::{self, Settings},
    links, process, rust_src,
    workspace::Workspace,
};
use anyhow::{Context, Result};
use std::{env, fs, path::Path, process::Command};
use walkdir::WalkDir;

const NAME: &str = "rust-cuda-samples";

/// The other programs in the archive: each one's package, and its place.
const TOOLS: &[(&str, &str)] = &[
    ("runner", "run-all"),
    ("selftest", "tools/selftest"),
    ("mistakes", "tools/mistakes"),
    ("properties", "tools/properties"),
    ("conformance", "tools/conformance"),
    ("bench", "tools/compare"),
    ("shapes", "tools/shapes"),
    ("fuzz", "tools/replay"),
];

pub fn pack(workspace: &Workspace, settings: Settings) -> Result<()> {
    rust_src::ensure()?;
    let ours = workspace.ours();
    let samples = ours.iter().map(|it| (&*it.name, format!("bin/linux/release/{}", it.name)));
    let contents: Vec<_> =
        samples.chain(TOOLS.iter().map(|&(name, place)| (name, place.into()))).collect();
    let packages: Vec<&str> = contents.iter().map(|(package, _)| *package).collect();
    let programs = build::packages(workspace, &packages, settings)?;

    let staging = workspace.target_dir.join("dist");
    let top = staging.join(NAME);
    let _ = fs::remove_dir_all(&staging);
    let mut glibc = 0;
    for (package, place) in &contents {
        let (copy, name) = (top.join(place), place.rsplit('/').next().unwrap_or_default());
        let program = programs.get(name).with_context(|| format!("did not build: {package}"))?;
        fs::create_dir_all(copy.parent().unwrap_or(&top))?;
        process::run(Command::new("strip").arg(program).arg("-o").arg(&copy))?;
        glibc = glibc.max(newest_glibc(&copy)?);
    }
    let folder = top.join("bin/linux/release");
    for sample in &ours {
        for alias in &sample.aliases {
            links::make(&folder.join(alias), &folder.join(&sample.name))?;
        }
    }
    links::make(&top.join("bench"), &top.join("tools/compare"))?;
    links::make(&top.join("bin").join(env::consts::ARCH).join("linux"), &top.join("bin/linux"))?;
    fs::write(
        top.join(runner::MANIFEST),
        ours.iter().flat_map(|it| it.names()).map(|name| format!("{name}\n")).collect::<String>(),
    )?;
    fs::write(top.join("README.md"), readme())?;
    for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
        fs::copy(workspace.root.join(file), top.join(file))
            .with_context(|| format!("cannot copy {file}"))?;
    }

    // The binaries are nearly alike, so compressed as one stream each costs little more than its PTX.
    // For that, xz's dictionary must reach back over the largest of them. Those that share a library are
    // of a size, so they go in order of size.
    let archive = workspace.root.join(format!("dist/{NAME}-{}-linux.tar.xz", env::consts::ARCH));
    let partial = archive.with_added_extension("partial");
    fs::create_dir_all(workspace.root.join("dist"))?;
    let mut entries = Vec::new();
    for entry in WalkDir::new(&top) {
        let entry = entry?;
        let bytes = if entry.file_type().is_file() { entry.metadata()?.len() } else { 0 };
        entries.push((bytes, entry.into_path()));
    }
    entries.sort();
    let mut tar = Command::new("tar");
    tar.args(["--create", "--xz", "--no-recursion", "--owner=0", "--group=0", "--file"])
        .arg(&partial);
    tar.args(entries.iter().flat_map(|(_, path)| path.strip_prefix(&staging)));
    process::run(tar.current_dir(&staging).env("XZ_OPT", "-T1 --lzma2=preset=6,dict=64MiB"))?;
    fs::rename(&partial, &archive)?;
    let megabytes = fs::metadata(&archive)?.len() as f64 / 1e6;
    println!("{} ({megabytes:.1} MB) needs glibc 2.{glibc} or later", archive.display());
    Ok(())
}

/// The checkout's own is about commands and pages that the archive lacks.
fn readme() -> String {
    let (major, minor) = diagnosis::OLDEST_CUDA;
    include_str!("dist_readme.md").replace("{driver}", &format!("{major}.{minor}"))
}

/// The highest NN among the `GLIBC_2.NN` symbol versions that a program names.
fn newest_glibc(program: &Path) -> Result<u32> {
    let bytes = fs::read(program)?;
    let versions = bytes.split(|&byte| byte == 0).filter_map(|text| text.strip_prefix(b"GLIBC_2."));
    let minor = |rest: &[u8]| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok();
    Ok(versions.filter_map(minor).max().unwrap_or(0))
}
