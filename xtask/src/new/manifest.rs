//! Makes a project's `Cargo.toml` from the sample's and the workspace's. It edits the text, so that
//! the comments stay.

use anyhow::{Context, Result};

/// The sample's manifest under a new name, without its other names.
pub fn package(manifest: &str, name: &str) -> String {
    let tables = manifest
        .split_inclusive("\n\n")
        .filter(|table| !table.starts_with("[package.metadata.sample]"));
    let mut is_named = false;
    let line =
        |line: &str| match line.starts_with("name = ") && !std::mem::replace(&mut is_named, true) {
            true => format!("name = \"{name}\"\n"),
            false => line.to_owned(),
        };
    tables.flat_map(|table| table.split_inclusive('\n')).map(line).collect()
}

/// The workspace's shared tables, with `prefix` before the paths of `parts` and no other path.
pub fn workspace(manifest: &str, prefix: &str, parts: &[&str]) -> Result<String> {
    let start =
        manifest.find("[workspace.package]").context("Cargo.toml has no [workspace.package]")?;
    let line = |line: &str| match line.split_once("path = \"") {
        Some((before, path)) => {
            let is_needed = parts.iter().any(|part| path.starts_with(&format!("{part}\"")));
            is_needed.then(|| format!("{before}path = \"{prefix}{path}"))
        }
        None => Some(line.replace(": see docs/toolchain.md", "")),
    };
    let tables: String = manifest[start..].split_inclusive('\n').filter_map(line).collect();
    Ok(format!("# The project is its own workspace.\n[workspace]\nresolver = \"3\"\n\n{tables}"))
}
