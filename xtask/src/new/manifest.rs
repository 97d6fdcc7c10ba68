//! Makes a project's manifests from the sample's, its kernels' and the workspace's.

use super::contents::Kernels;
use crate::project::{Helpers, Manifest, relative};
use anyhow::{Context, Result};
use std::path::Path;
use toml_edit::{DocumentMut, Item, value};

/// The manifest in `folder` under a new name, without what only a sample has.
pub fn package(folder: &Path, name: &str, kernels: &[Kernels]) -> Result<DocumentMut> {
    let mut manifest = Manifest::read(folder)?.toml;
    let package = manifest["package"].as_table_mut().context("there is no [package]")?;
    package["name"] = value(name);
    if let Some(metadata) = package.get_mut("metadata").and_then(Item::as_table_like_mut) {
        metadata.remove("sample");
    }
    let dependencies = manifest["dependencies"].as_table_mut().context("no [dependencies]")?;
    for kernels in kernels {
        if let Some(mut dependency) = dependencies.remove(&kernels.old_name) {
            dependency["path"] = value(&kernels.place);
            dependencies.insert(&kernels.name, dependency);
        }
    }
    Ok(manifest)
}

/// The tables of the checkout that a sample inherits from, for a project in `root`. Of the crates that
/// are named by path, only the `helpers` remain, which are in `home`.
pub fn workspace(
    checkout: &Path,
    helpers: &Helpers,
    root: &Path,
    home: &Path,
) -> Result<DocumentMut> {
    let mut manifest = Manifest::read(checkout)?.toml;
    manifest.remove("patch"); // the project gets those that its helpers need
    // Cargo warns of a profile for a crate that is not there.
    if let Some(profiles) = manifest["profile"]["release"]["package"].as_table_mut() {
        profiles.retain(|name, _| helpers.reached.contains(name));
    }
    let workspace = manifest["workspace"].as_table_mut().context("there is no [workspace]")?;
    workspace.retain(|key, _| !["members", "default-members", "exclude"].contains(&key));
    workspace.decor_mut().set_prefix("# The project is its own workspace.\n");
    let dependencies = workspace["dependencies"].as_table_mut().context("no dependencies")?;
    dependencies.retain(|name, dependency| match helpers.find(name) {
        Some(helper) => {
            dependency["path"] = value(relative(root, &home.join(&helper.folder)));
            dependency.as_inline_table_mut().into_iter().for_each(|it| it.fmt());
            true
        }
        None => dependency.get("path").is_none(),
    });
    Ok(manifest)
}
