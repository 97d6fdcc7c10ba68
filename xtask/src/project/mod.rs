//! A workspace of the user's, and the changes that `new`, `add` and `update` make to it.

mod changes;
mod helpers;
mod inheritance;
mod manifest;
mod record;
mod refresh;
mod report;
mod rust_version;
mod text;

pub use changes::{Changes, File};
pub use helpers::Helpers;
pub use manifest::{Manifest, relative};
pub use text::Text;

use crate::{
    process, rust_src,
    workspace::{self, PROJECTS, Package, Workspace, items, text},
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::{Path, PathBuf},
    process::Stdio,
};
use toml_edit::{Item, Value};

/// Where a project that stands alone keeps our code, apart from the user's.
pub const OURS: &str = "rust-cuda-samples";

/// The flags that `add` and `update` share.
#[derive(Default, clap::Args)]
pub struct Options {
    /// Also depend on these helpers, such as sdk, primitives, arrays, picture or finance
    #[arg(long, value_name = "HELPER", value_delimiter = ',')]
    with: Vec<String>,
    /// Replace helper files that you have edited, and keep your version of each as FILE.orig
    #[arg(long)]
    force: bool,
}

/// Nothing is written before [`Project::save`].
pub struct Project<'a> {
    checkout: &'a Workspace,
    pub root: PathBuf,
    /// The folder that has its helpers: the checkout, or a copy.
    pub home: PathBuf,
    /// The helpers that it names.
    needs: Vec<String>,
    manifests: BTreeMap<PathBuf, Manifest>,
    pub changes: Changes,
    /// What the user should know afterwards.
    pub notes: Vec<String>,
}

impl<'a> Project<'a> {
    /// One that stands alone has a copy of the helpers. Any other uses the checkout's.
    pub fn new(checkout: &'a Workspace, root: &Path, stands_alone: bool) -> Self {
        Self {
            checkout,
            root: root.into(),
            home: if stands_alone { root.join(OURS) } else { checkout.root.clone() },
            needs: Vec::new(),
            manifests: BTreeMap::new(),
            changes: Changes::default(),
            notes: Vec::new(),
        }
    }

    /// The existing workspace whose top is `root`.
    pub fn open(checkout: &'a Workspace, root: &Path) -> Result<Self> {
        ensure!(
            root != checkout.root,
            "that is part of this checkout: name a crate of your own, or start one with `cargo xtask new`"
        );
        let copy = root.join(OURS);
        ensure!(
            !copy.join("Cargo.toml").exists(),
            "{} is where the helpers are copied to: move that folder away",
            copy.display()
        );
        let stands_alone = copy.exists() || !root.starts_with(checkout.root.join(PROJECTS));
        let needs = refresh::present(checkout, &copy)?;
        Ok(Self { needs, ..Self::new(checkout, root, stands_alone) })
    }

    pub fn stands_alone(&self) -> bool {
        self.home != self.checkout.root
    }

    /// The manifest in `folder`, with the edits so far.
    pub fn manifest(&mut self, folder: &Path) -> Result<&mut Manifest> {
        Ok(match self.manifests.entry(folder.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Manifest::read(folder)?),
        })
    }

    /// Starts a manifest in a folder that has none.
    pub fn create_manifest(&mut self, folder: &Path, content: &str) -> Result<()> {
        let manifest = Manifest::parse(Text::new(folder.join("Cargo.toml"), content))?;
        self.manifests.insert(folder.into(), manifest);
        Ok(())
    }

    /// Notes that the project uses a helper, and returns where that will be.
    pub fn need(&mut self, helper: &str) -> Result<PathBuf> {
        let package =
            self.checkout.package(helper).with_context(|| format!("no crate {helper}"))?;
        self.needs.push(helper.into());
        Ok(self.home.join(&package.folder))
    }

    /// Has the package in `folder` depend on a helper, under `[table]`.
    pub fn depend(
        &mut self,
        folder: &Path,
        table: &str,
        helper: &str,
        settings: &[(&str, Value)],
    ) -> Result<()> {
        let (path, root) = (self.need(helper)?, self.root.clone());
        if self.manifest(folder)?.get(&[table, helper, "workspace"]).is_some() {
            return self.manifest(&root)?.require_path(
                &["workspace", "dependencies"],
                helper,
                &path,
                &[],
            );
        }
        self.manifest(folder)?.require_path(&[table], helper, &path, settings)
    }

    /// Has the package in `folder` depend on the helpers of `--with`.
    pub fn depend_on_chosen(&mut self, folder: &Path, options: &Options) -> Result<()> {
        let packages = self.checkout.packages.iter();
        let offered =
            packages.filter(|it| it.folder.parent() == Some("common".as_ref()) && !it.is_program);
        let offered: Vec<&str> = offered.map(|package| &*package.name).collect();
        for helper in &options.with {
            ensure!(
                offered.contains(&&**helper),
                "--with: there is no helper {helper:?}; there are {}",
                offered.join(", ")
            );
            ensure!(
                self.manifest(folder)?.get(&["package"]).is_some(),
                "--with: {} is a virtual workspace, so name the folder of one of its members",
                folder.display()
            );
            self.depend(folder, "dependencies", helper, &[])?;
        }
        Ok(())
    }

    /// Brings the helpers and the patches up to date, and makes all the changes or none. It returns a
    /// summary of them.
    pub fn save(mut self, options: &Options) -> Result<String> {
        let (checkout, root, home) = (self.checkout, self.root.clone(), self.home.clone());
        let helpers = Helpers::closure(checkout, self.needs.clone())?;
        refuse_namesakes(&root, &home, &helpers)?;
        helpers.register(self.manifest(&root)?, &root, &home)?;
        let members = self.manifest(&root)?.get(&["workspace", "members"]).and_then(Item::as_array);
        if members.is_some_and(|list| list.iter().any(|it| it.as_str() == Some("."))) {
            self.notes.push(format!(
                "With \".\" among the workspace's members, cargo counts all of {OURS}/ as members \
                 too. The top package is one without that entry."
            ));
        }
        if self.stands_alone() {
            let notes = refresh::plan(checkout, &helpers, &home, options.force, &mut self.changes)?;
            self.notes.extend(notes);
        }
        self.changes.written.extend(self.manifests.into_values().filter_map(Manifest::edited));
        // A project with no lock file starts from the versions that we test.
        let lock = root.join("Cargo.lock");
        if !lock.exists() {
            let ours = Text::read(&checkout.root.join("Cargo.lock"))?;
            self.changes.written.push(File::new(lock, ours.content));
        }

        let summary = report::summary(&root, &self.changes, &self.notes);
        let check = || metadata(&root).map(drop).context("nothing was changed");
        self.changes.apply(check)?;

        // Neither is essential: cargo settles the lock file at the first build, and the build says
        // how to get rust-src.
        let mut cargo = process::cargo();
        cargo.args(["update", "--quiet", "--workspace", "--offline", "--manifest-path"]);
        let _ = cargo.arg(root.join("Cargo.toml")).current_dir(&checkout.root).output();
        if let Err(error) = rust_src::ensure() {
            eprintln!("warning: {error:#}");
        }
        Ok(summary)
    }
}

/// The absolute form of a folder that has a manifest.
pub fn crate_folder(folder: &Path) -> Result<PathBuf> {
    ensure!(
        folder.join("Cargo.toml").is_file(),
        "there is no Cargo.toml in {}: name the folder of a crate or a workspace",
        folder.display()
    );
    Ok(folder.canonicalize()?)
}

/// What cargo says of the workspace that `folder` is in. If it cannot read that, it prints why.
pub fn metadata(folder: &Path) -> Result<serde_json::Value> {
    workspace::metadata(&mut process::cargo(), Some(&folder.join("Cargo.toml")))
}

/// A lock file cannot tell apart two local crates of one name and version, nor a workspace two members
/// of one name.
fn refuse_namesakes(root: &Path, home: &Path, helpers: &Helpers) -> Result<()> {
    // A workspace that cargo cannot read may be one that lacks a helper's files.
    let packages_at = |folder: &Path| {
        let manifest = folder.join("Cargo.toml");
        let metadata = workspace::metadata(process::cargo().stderr(Stdio::null()), Some(&manifest));
        items(&metadata.unwrap_or_default()["packages"]).cloned().collect::<Vec<_>>()
    };
    let mut packages = packages_at(root);
    let dependencies = packages.iter().flat_map(|package| items(&package["dependencies"]));
    let namesakes = dependencies.filter(|it| helpers.find(&text(&it["name"])).is_some());
    let folders: BTreeSet<PathBuf> =
        namesakes.filter_map(|it| Some(it["path"].as_str()?.into())).collect();
    packages
        .extend(folders.iter().filter(|it| !it.starts_with(home)).flat_map(|it| packages_at(it)));
    for package in &packages {
        let (name, path) = (text(&package["name"]), text(&package["manifest_path"]));
        let collides = |ours: &Package| ours.is_kernel_crate || package["version"] == *ours.version;
        if helpers.find(&name).is_some_and(collides) && !Path::new(&path).starts_with(home) {
            bail!("one of the helpers is called `{name}`, and so is {path}: rename that package");
        }
    }
    Ok(())
}
