//! Finds the samples from cargo's metadata, so that adding one edits no list.

use crate::process;
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

pub struct Workspace {
    pub root: PathBuf,
    pub target_dir: PathBuf,
    /// In the order of their folders.
    pub samples: Vec<Sample>,
}

pub struct Sample {
    pub name: String,
    pub folder: PathBuf,
    pub description: String,
    /// Other names for its binary: `aliases` under `[package.metadata.sample]`.
    pub aliases: Vec<String>,
}

impl Sample {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// The one of its names that `name` is, in any letter case.
    pub fn spelling_of(&self, name: &str) -> Option<&str> {
        self.names().find(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn category(&self) -> String {
        let category = self.folder.parent().and_then(Path::file_name).unwrap_or_default();
        category.to_string_lossy().into_owned()
    }
}

impl Workspace {
    pub fn read() -> Result<Self> {
        let mut cargo = process::cargo();
        cargo.args(["metadata", "--format-version=1", "--no-deps"]).stdout(Stdio::piped());
        let metadata: Value = serde_json::from_slice(&process::run(&mut cargo)?)?;
        let root = PathBuf::from(text(&metadata["workspace_root"]));
        let mut samples: Vec<Sample> = (items(&metadata["packages"]))
            .map(|package| Sample {
                name: text(&package["name"]),
                folder: Path::new(&text(&package["manifest_path"]))
                    .parent()
                    .unwrap_or(&root)
                    .into(),
                description: text(&package["description"]),
                aliases: items(&package["metadata"]["sample"]["aliases"]).map(text).collect(),
            })
            .filter(|package| package.folder.starts_with(root.join("samples")))
            .collect();
        samples.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(Self { root, target_dir: text(&metadata["target_directory"]).into(), samples })
    }

    /// Every name that a sample runs under.
    pub fn program_names(&self) -> Vec<&str> {
        self.samples.iter().flat_map(Sample::names).collect()
    }

    pub fn find(&self, name: &str) -> Result<&Sample> {
        self.samples.iter().find(|sample| sample.spelling_of(name).is_some()).with_context(|| {
            let distance =
                |known: &&str| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase());
            let nearest = self.program_names().into_iter().min_by_key(distance).unwrap_or_default();
            format!(
                "there is no sample {name:?}; the nearest is {nearest} (see `cargo xtask list`)"
            )
        })
    }

    /// The named samples, each once. No names means all.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Sample>> {
        names.iter().try_for_each(|name| self.find(name).map(drop))?;
        let is_named =
            |sample: &&Sample| names.iter().any(|name| sample.spelling_of(name).is_some());
        Ok(self.samples.iter().filter(|sample| names.is_empty() || is_named(sample)).collect())
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
