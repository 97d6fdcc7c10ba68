//! `new`: copies a sample and its kernels as a project of the user's own.

mod contents;
mod manifest;

use crate::{
    project::{Options, Project},
    workspace::{PROJECTS, Workspace},
};
use anyhow::{Result, bail, ensure};
use std::{
    fs,
    path::{self, PathBuf},
};

/// Cargo refuses these names for a program, or the standard library has them.
const RESERVED: &[&str] = &[
    "build",
    "deps",
    "examples",
    "incremental",
    "test",
    "std",
    "core",
    "alloc",
    "kernels",
    "target",
];

#[derive(clap::Args)]
pub struct Request {
    /// The project's name, perhaps inside folders: lab1/myProject
    name: String,
    /// The sample to copy
    #[arg(long, value_name = "SAMPLE", default_value = "template")]
    from: String,
    /// Make a project that stands alone, in this folder [default: one in samples/projects/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn create(workspace: &Workspace, Request { name: path, from, out }: Request) -> Result<()> {
    let sample = workspace.find(&from)?;
    ensure!(!sample.is_project, "--from takes one of the samples, and {from} is a project");
    let name = checked_name(workspace, &path, out.is_some())?;
    let projects = workspace.root.join(PROJECTS);
    let folder = path::absolute(out.clone().unwrap_or_else(|| projects.join(&path)))?;
    let is_free = folder
        .read_dir()
        .map_or(folder.symlink_metadata().is_err(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists, and is not an empty folder", folder.display());
    if let Some(other) = folder
        .ancestors()
        .find(|above| above.starts_with(&projects) && above.join("Cargo.toml").exists())
    {
        bail!("{} is inside the project {}", folder.display(), other.display());
    }
    // There it would be taken for one of our packages, and break the workspace.
    let is_among_ours = ["samples", "kernels", "common"]
        .iter()
        .any(|ours| folder.starts_with(workspace.root.join(ours)));
    ensure!(
        !is_among_ours || folder.starts_with(&projects),
        "--out: {} is among the samples' own sources",
        folder.display()
    );

    let mut project = Project::new(workspace, &folder, out.is_some());
    contents::fill(&mut project, workspace, sample, name)?;
    project.save(&Options::default())?;
    let next = if out.is_some() {
        "There, run `cargo run --release`.".into()
    } else {
        format!("Run it with `cargo xtask run {name}`.")
    };
    println!("Made {} from {}.\n{next}", folder.display(), sample.name);
    Ok(())
}

/// The last part of `path`, which becomes the package and the program.
fn checked_name<'a>(workspace: &Workspace, path: &'a str, stands_alone: bool) -> Result<&'a str> {
    let is_word = |part: &str| {
        let is_plain = part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        is_plain
            && part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.len() <= 64
            && !RESERVED.contains(&part)
    };
    ensure!(
        path.split('/').all(is_word),
        "{path:?} is not a usable name: each part starts with a letter, has up to 64 letters, digits, \
         `_` or `-`, and is none of {}",
        RESERVED.join(", ")
    );
    let name = path.rsplit('/').next().unwrap_or(path);

    // In the tree, all programs and all kernel crates land in one target folder.
    let lock = fs::read_to_string(workspace.root.join("Cargo.lock"))?;
    let crates = lock.lines().filter_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"'));
    let programs: Vec<&str> = workspace.samples.iter().flat_map(|sample| sample.names()).collect();
    let mut taken = crates
        .filter(|it| !programs.contains(it))
        .chain(programs.iter().copied().filter(|_| !stands_alone));
    let key = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    if let Some(other) = taken.find(|other| key(other) == key(name)) {
        bail!(
            "the name {name} is taken: there is already a sample, project or crate called {other}"
        );
    }
    Ok(name)
}
