//! Finds the samples from cargo's metadata, so that adding one edits no list.

use crate::process;
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    fs::DirEntry,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The user's own copies. Each is a workspace of its own, so a broken one breaks nothing else.
pub const PROJECTS: &str = "samples/projects";

pub struct Workspace {
    pub root: PathBuf,
    pub target_dir: PathBuf,
    /// Ours and then the user's projects, in the order of their folders.
    pub samples: Vec<Sample>,
    /// Every member, the samples too.
    pub packages: Vec<Package>,
}

pub struct Package {
    pub name: String,
    pub version: String,
    /// Relative to the top of the workspace.
    pub folder: PathBuf,
    /// The names of all that it depends on, but for what only its tests do.
    pub dependencies: Vec<String>,
    pub is_kernel_crate: bool,
    pub is_program: bool,
}

impl Package {
    fn new(package: &Value, root: &Path) -> Self {
        let manifest = PathBuf::from(text(&package["manifest_path"]));
        let folder = manifest.parent().and_then(|folder| folder.strip_prefix(root).ok());
        let dependencies = items(&package["dependencies"]).filter(|it| it["kind"] != "dev");
        let kinds = || items(&package["targets"]).flat_map(|target| items(&target["kind"]));
        Self {
            name: text(&package["name"]),
            version: text(&package["version"]),
            folder: folder.unwrap_or(&manifest).into(),
            dependencies: dependencies.map(|it| text(&it["name"])).collect(),
            is_kernel_crate: kinds().any(|kind| kind == "cdylib"),
            is_program: kinds().any(|kind| kind == "bin"),
        }
    }
}

pub struct Sample {
    pub name: String,
    pub folder: PathBuf,
    pub description: String,
    /// Other names for its binary: `aliases` under `[package.metadata.sample]`.
    pub aliases: Vec<String>,
    /// Its stage and its place in the reading order: `lesson`, in the same table.
    pub lesson: Vec<u64>,
    /// What a GPU must have to run it: `needs`, in the same table.
    pub needs: String,
    /// Whether it needs more than one emulated device gives, as its test cases say.
    pub may_be_waived: bool,
    /// The folders of its own kernel crates.
    pub kernels: Vec<PathBuf>,
    pub is_project: bool,
}

impl Sample {
    fn new(package: &Value) -> Self {
        let dependencies = items(&package["dependencies"]);
        let kernels = dependencies.filter(|it| text(&it["name"]).ends_with("_kernels"));
        Self {
            name: text(&package["name"]),
            folder: Path::new(&text(&package["manifest_path"]))
                .with_file_name("")
                .components()
                .collect(),
            description: text(&package["description"]),
            aliases: items(&package["metadata"]["sample"]["aliases"]).map(text).collect(),
            lesson: items(&package["metadata"]["sample"]["lesson"])
                .filter_map(Value::as_u64)
                .collect(),
            needs: text(&package["metadata"]["sample"]["needs"]),
            may_be_waived: ["waived-without", "waived-at-once"]
                .iter()
                .any(|key| package["metadata"]["sample"]["tests"][key].is_string()),
            kernels: kernels.map(|dependency| text(&dependency["path"]).into()).collect(),
            is_project: false,
        }
    }

    /// If cargo cannot read it, it goes by its folder's name, and building it shows why.
    fn project(folder: PathBuf) -> Self {
        let manifest = folder.join("Cargo.toml");
        let metadata =
            metadata(process::cargo().stderr(Stdio::null()), Some(&manifest)).unwrap_or_default();
        let package = items(&metadata["packages"])
            .find(|it| it["manifest_path"].as_str() == manifest.to_str());
        let mut sample = Self::new(package.unwrap_or(&Value::Null));
        if package.is_none() {
            sample.name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
        Self { folder, is_project: true, ..sample }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// The one of its names that `name` is, in any letter case.
    pub fn spelling_of(&self, name: &str) -> Option<&str> {
        self.names().find(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn category(&self) -> String {
        if self.is_project {
            return "projects".into();
        }
        let category = self.folder.parent().and_then(Path::file_name).unwrap_or_default();
        category.to_string_lossy().into_owned()
    }
}

impl Workspace {
    pub fn read() -> Result<Self> {
        let metadata = metadata(&mut process::cargo(), None)?;
        let root = PathBuf::from(text(&metadata["workspace_root"]));
        let packages = items(&metadata["packages"]).map(Sample::new);
        let ours = packages.filter(|package| package.folder.starts_with(root.join("samples")));
        let projects = crate_folders(&root.join(PROJECTS)).into_iter().map(Sample::project);
        let mut samples: Vec<Sample> = ours.chain(projects).collect();
        samples.sort_by(|a, b| a.folder.cmp(&b.folder));
        let packages = items(&metadata["packages"]).map(|it| Package::new(it, &root)).collect();
        Ok(Self { root, target_dir: text(&metadata["target_directory"]).into(), samples, packages })
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.name == name)
    }

    /// The samples, without the user's projects.
    pub fn ours(&self) -> Vec<&Sample> {
        self.samples.iter().filter(|sample| !sample.is_project).collect()
    }

    /// Every name that a sample runs under.
    pub fn program_names(&self) -> Vec<&str> {
        self.samples.iter().flat_map(Sample::names).collect()
    }

    pub fn find(&self, name: &str) -> Result<&Sample> {
        self.samples.iter().find(|sample| sample.spelling_of(name).is_some()).with_context(|| {
            let nearest = nearest(name, &self.program_names());
            let hint = nearest.map(|it| format!("; the nearest is {it}")).unwrap_or_default();
            format!("there is no sample {name:?}{hint} (see `cargo xtask list`)")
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

/// The one of the `known` names that `typed` is a slip for, or a part of, if there is one.
fn nearest<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    cli::nearest(typed, known.iter().copied(), |typed, name| {
        typed.len() >= 4 && name.contains(typed)
    })
}

pub fn metadata(cargo: &mut Command, manifest: Option<&Path>) -> Result<Value> {
    cargo.args(["metadata", "--format-version=1", "--no-deps"]).stdout(Stdio::piped());
    cargo.args(manifest.into_iter().flat_map(|path| [Path::new("--manifest-path"), path]));
    Ok(serde_json::from_slice(&process::run(cargo)?)?)
}

/// The highest folders below this one that have a manifest, but for hidden ones and cargo's own.
pub fn crate_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let is_visible = |entry: &DirEntry| {
        !entry.file_name().to_string_lossy().starts_with('.') && entry.file_name() != "target"
    };
    let folders =
        entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()) && is_visible(entry));
    let below = |path: PathBuf| {
        if path.join("Cargo.toml").is_file() { vec![path] } else { crate_folders(&path) }
    };
    folders.flat_map(|entry| below(entry.path())).collect()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_close_name_is_suggested() {
        let nearest = |typed| super::nearest(typed, &["scan", "matrixMul", "SobelFilter", "clock"]);
        assert_eq!(nearest("matrix_mull"), Some("matrixMul"));
        assert_eq!(nearest("sacn"), Some("scan"));
        assert_eq!(nearest("sobel"), Some("SobelFilter"));
        assert_eq!(["oceanFFT", "sort", "s", ""].map(nearest), [None; 4]);
    }
}
