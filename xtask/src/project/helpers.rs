//! The checkout's crates that a project needs: which they are, their copies, and their place in the
//! project's root manifest.

use super::{File, Manifest, OURS, Text, inheritance, relative};
use crate::workspace::{Package, Workspace, crate_folders};
use anyhow::Result;
use std::{collections::BTreeSet, path::Path};
use toml_edit::{DocumentMut, Item};

/// Copied with the crates. With their own `rustfmt.toml`, `cargo fmt --all` leaves them as they are.
const LOOSE_FILES: [&str; 3] = ["LICENSE-APACHE", "LICENSE-MIT", "rustfmt.toml"];

pub struct Helpers<'a> {
    checkout: &'a Workspace,
    pub packages: Vec<&'a Package>,
    /// Their names, and those of the published crates that they may depend on.
    pub reached: BTreeSet<String>,
}

impl<'a> Helpers<'a> {
    /// The named packages, and all of the checkout's that they depend on.
    pub fn closure(checkout: &'a Workspace, mut pending: Vec<String>) -> Result<Self> {
        // A patch is reached through published crates, whose dependencies are in the lock file.
        let lock: DocumentMut = Text::read(&checkout.root.join("Cargo.lock"))?.content.parse()?;
        let locked =
            || lock.get("package").and_then(Item::as_array_of_tables).into_iter().flatten();
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if !reached.insert(name.clone()) {
                continue;
            }
            if let Some(package) = checkout.package(&name) {
                pending.extend(package.dependencies.iter().cloned());
                continue;
            }
            let versions = locked().filter(|it| it["name"].as_str() == Some(&name));
            let entries = versions.filter_map(|it| it.get("dependencies")?.as_array()).flatten();
            pending.extend(entries.filter_map(|it| Some(it.as_str()?.split(' ').next()?.into())));
        }
        let packages = checkout.packages.iter().filter(|it| reached.contains(&it.name)).collect();
        Ok(Self { checkout, packages, reached })
    }

    pub fn find(&self, name: &str) -> Option<&'a Package> {
        self.packages.iter().copied().find(|package| package.name == name)
    }

    /// Their files, relative to the checkout, without their integration tests.
    pub fn files(&self) -> Result<Vec<File>> {
        let root = &self.checkout.root;
        let workspace = Manifest::read(root)?;
        let mut files = Vec::new();
        for Package { folder, .. } in &self.packages {
            let source = root.join(folder);
            files.extend(File::all_under(&source, folder, &["Cargo.toml", "tests", "target"])?);
            let mut manifest = Manifest::read(&source)?.toml;
            manifest.remove("test");
            inheritance::resolve(&mut manifest, folder, &workspace.toml["workspace"])?;
            let modified =
                |folder: &Path| folder.join("Cargo.toml").metadata().ok()?.modified().ok();
            let copy = File::new(folder.join("Cargo.toml"), manifest.to_string());
            files.push(File { modified: modified(&source).max(modified(root)), ..copy });
        }
        for name in LOOSE_FILES {
            files.extend(File::all_under(&root.join(name), Path::new(name), &[])?);
        }
        Ok(files)
    }

    /// Gives a project's root manifest what they need. `home` is the checkout, or its copy.
    pub fn register(&self, manifest: &mut Manifest, root: &Path, home: &Path) -> Result<()> {
        if manifest.get(&["workspace"]).is_none() {
            manifest
                .table(&["workspace"], "The patches reach a kernel crate only in a workspace.")?;
            // Cargo refuses a crate below a workspace that is neither a member nor excluded.
            let uses_cuda_std = |folder: &Path| {
                Manifest::read(folder)
                    .is_ok_and(|it| it.get(&["dependencies", "cuda_std"]).is_some())
            };
            for nested in crate_folders(root) {
                if !nested.starts_with(root.join(OURS)) && !uses_cuda_std(&nested) {
                    manifest.list_in_workspace("exclude", &relative(root, &nested))?;
                }
            }
        }
        if home != self.checkout.root {
            // Or `cargo test --workspace` would test them, with all their default features.
            manifest.list_in_workspace("exclude", OURS)?;
            for kernels in self.packages.iter().filter(|it| it.is_kernel_crate) {
                let folder = format!("{OURS}/{}", kernels.folder.display());
                manifest.list_in_workspace("members", &folder)?;
            }
        }

        let keys = ["patch", "crates-io"];
        let ours = Manifest::read(&self.checkout.root)?;
        let is_patch = |it: &&&Package| ours.get(&keys).and_then(|all| all.get(&it.name)).is_some();
        for package in self.packages.iter().filter(is_patch) {
            manifest.table(&keys, "These stand in for crates that need a CUDA toolkit.")?;
            manifest.require_path(&keys, &package.name, &home.join(&package.folder), &[])?;
        }

        let keys = ["profile", "dev", "package", "emulator"];
        if self.find("emulator").is_some() && manifest.get(&keys).is_none() {
            let profile = manifest.table(&keys, "Unoptimised, the emulator is too slow to use.")?;
            profile.insert("opt-level", toml_edit::value(3));
        }
        Ok(())
    }
}
