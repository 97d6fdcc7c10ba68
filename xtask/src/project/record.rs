//! `origin.toml`: which commit a project's helpers came from, and a checksum of each file as it was
//! copied.

use super::{File, Text};
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};
use toml_edit::{DocumentMut, Item, Table, value};

pub const NAME: &str = "origin.toml";

const FORMAT: i64 = 2;

/// Format 1 had no record. This is the one that its release would have written.
const FORMAT_1: &str = include_str!("format_1.toml");

const HEADER: &str = "\
# Where the files in this folder came from. Do not edit it.
# To refresh them, run `cargo xtask update DIR` in a checkout of rust-cuda-samples.
";

pub type Checksums = BTreeMap<PathBuf, String>;

/// The checksums of the files that were copied to `home`.
pub fn read(home: &Path) -> Result<Checksums> {
    let path = home.join(NAME);
    let text = if path.exists() { Text::read(&path)?.content } else { FORMAT_1.into() };
    let damaged = || format!("{} is damaged: restore it, or delete it", path.display());
    let record: DocumentMut = text.parse().with_context(damaged)?;
    let format = record.get("format").and_then(Item::as_integer).with_context(damaged)?;
    ensure!(format <= FORMAT, "{} is from a later version: update this checkout", path.display());
    let files = record.get("files").and_then(Item::as_table).with_context(damaged)?;
    let entry = |(name, checksum): (&str, &Item)| {
        // What is listed here may be removed, so it must lie inside the folder.
        let is_inside = !name.split('/').any(|part| ["", ".."].contains(&part));
        Some((name.into(), checksum.as_str().filter(|_| is_inside)?.into()))
    };
    files.iter().map(entry).collect::<Option<_>>().with_context(damaged)
}

/// The record of `files`, which are relative to its folder.
pub fn of(checkout: &Workspace, files: &[File]) -> String {
    let mut record = DocumentMut::new();
    record["format"] = value(FORMAT);
    record["version"] = value(env!("CARGO_PKG_VERSION"));
    record["commit"] = value(commit(&checkout.root).unwrap_or_else(|| "unknown".into()));
    let entry = |file: &File| (file.path.display().to_string(), value(checksum(&file.content)));
    let mut files = Table::from_iter(files.iter().map(entry));
    files.sort_values();
    record["files"] = files.into();
    format!("{HEADER}{record}")
}

/// FNV-1a, without carriage returns: git may add those, and that is no edit.
pub fn checksum(content: &[u8]) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let bytes = content.iter().filter(|&&byte| byte != b'\r');
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, step))
}

fn commit(root: &Path) -> Option<String> {
    let mut git = Command::new("git");
    // Named outright, or an unpacked archive would get the commit of a repository around it.
    git.args(["--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]);
    let output = git.current_dir(root).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
