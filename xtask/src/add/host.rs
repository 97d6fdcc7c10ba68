//! The crate that will launch the kernels: what it has, and whether it can take them.

use super::build_script;
use crate::{
    project::{Project, Text, relative},
    workspace::{items, text},
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The member that a virtual workspace gets.
const NEW_MEMBER: &str = "gpu";

/// Cargo refuses `cargo::` lines from the build script of a crate that claims an older Rust.
const OLDEST_MINOR: u32 = 77;

pub struct Host {
    pub name: String,
    pub folder: PathBuf,
    pub is_library: bool,
    /// Its `lib.rs`, or else its `main.rs`. It is empty in a new member.
    pub root_module: Text,
    /// Its build script, which is empty if it has none.
    pub script: Text,
    /// The name and the folder of its kernel crate, which may be yet to come.
    pub kernels_name: String,
    pub kernels: PathBuf,
    pub has_kernels: bool,
}

impl Host {
    pub fn find(project: &mut Project, metadata: &Value, folder: &Path) -> Result<Self> {
        let package_in = |folder: &Path| {
            let manifest = folder.join("Cargo.toml");
            items(&metadata["packages"])
                .find(|it| it["manifest_path"].as_str() == manifest.to_str())
        };
        let member = folder.join(NEW_MEMBER);
        let host = match package_in(folder) {
            Some(package) => Self::existing(package, folder)?,
            None => match package_in(&member).filter(|it| kernels_of(it).is_some()) {
                Some(package) => Self::existing(package, &member)?,
                None => Self::new_member(project, metadata, member)?,
            },
        };
        ensure!(
            host.has_kernels || !has_member(metadata, &host.kernels_name),
            "the workspace already has a package called {}",
            host.kernels_name
        );
        Ok(host)
    }

    fn existing(package: &Value, folder: &Path) -> Result<Self> {
        let name = text(&package["name"]);
        let target = |kinds: &[&str]| {
            let is_wanted =
                |it: &&Value| items(&it["kind"]).any(|kind| kinds.contains(&&*text(kind)));
            let targets = items(&package["targets"]).filter(is_wanted);
            let paths = targets.map(|it| PathBuf::from(text(&it["src_path"])));
            paths.min_by_key(|path| !path.ends_with("src/main.rs"))
        };
        let library = target(&["lib", "rlib", "dylib", "cdylib", "staticlib"]);
        let root_module = (library.clone().or_else(|| target(&["bin"]))).with_context(|| {
            format!("{name} has no library or program that could launch a kernel")
        })?;
        let root_module = Text::read(&root_module)?;
        ensure!(
            !root_module.content.lines().any(|line| line.starts_with("#![no_std]")),
            "{name} is `no_std`, and the code that launches a kernel needs `std`"
        );
        ensure!(package["edition"] != "2015", "{name} needs `edition = \"2018\"` or later");
        let oldest = text(&package["rust_version"]);
        let minor = oldest.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
        ensure!(
            minor.is_none_or(|minor| minor >= OLDEST_MINOR),
            "{name} has `rust-version = \"{oldest}\"`, and kernels need Rust {}: raise it",
            env!("CARGO_PKG_RUST_VERSION")
        );

        let script = match target(&["custom-build"]) {
            Some(path) => Text::read(&path)?,
            None => build_script::missing(folder),
        };
        let present = kernels_of(package);
        let has_kernels = present.is_some();
        let (kernels_name, kernels) = present.map_or_else(|| new_kernels(&name, folder), Ok)?;
        let (folder, is_library) = (folder.into(), library.is_some());
        Ok(Self {
            name,
            folder,
            is_library,
            root_module,
            script,
            kernels_name,
            kernels,
            has_kernels,
        })
    }

    fn new_member(project: &mut Project, metadata: &Value, folder: PathBuf) -> Result<Self> {
        let root = project.root.clone();
        ensure!(
            !folder.exists() && !has_member(metadata, NEW_MEMBER),
            "{} is a virtual workspace, and the name `{NEW_MEMBER}` is taken: name the folder of the \
             member that is to have the kernels",
            root.display()
        );
        let package = format!(
            "[package]\nname = \"{NEW_MEMBER}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n"
        );
        project.create_manifest(&folder, &package)?;
        project.manifest(&root)?.list_in_workspace("members", &relative(&root, &folder))?;
        project.notes.push(format!(
            "The workspace is virtual, so the kernels are launched from a new member, `{NEW_MEMBER}`."
        ));
        let (kernels_name, kernels) = new_kernels(NEW_MEMBER, &folder)?;
        Ok(Self {
            name: NEW_MEMBER.into(),
            is_library: true,
            root_module: Text::new(folder.join("src/lib.rs"), ""),
            script: build_script::missing(&folder),
            folder,
            kernels_name,
            kernels,
            has_kernels: false,
        })
    }

    /// A template, with this crate's names in it.
    pub fn fill(&self, template: &str) -> String {
        let folder = relative(&self.folder, &self.kernels);
        let filled = template.replace("$KERNELS", &self.kernels_name.replace('-', "_"));
        filled.replace("$FOLDER", &folder).replace("$HOST", &self.name)
    }
}

fn has_member(metadata: &Value, name: &str) -> bool {
    items(&metadata["packages"]).any(|package| package["name"] == name)
}

/// The name and the folder of the kernel crate that a package builds already.
fn kernels_of(package: &Value) -> Option<(String, PathBuf)> {
    let dependencies = || items(&package["dependencies"]);
    dependencies().find(|it| it["name"] == "kernel_build")?;
    let is_kernels =
        |it: &&Value| text(&it["name"]).ends_with("_kernels") && it["path"].is_string();
    dependencies().find(is_kernels).map(|it| (text(&it["name"]), text(&it["path"]).into()))
}

fn new_kernels(host: &str, folder: &Path) -> Result<(String, PathBuf)> {
    let name = format!("{}_kernels", host.to_lowercase().replace('-', "_"));
    let places = ["kernels", &name].map(|place| folder.join(place));
    let free = places.into_iter().find(|place| place.symlink_metadata().is_err());
    let free = free.with_context(|| format!("{host} has both kernels/ and {name}/: rename one"))?;
    Ok((name, free))
}
