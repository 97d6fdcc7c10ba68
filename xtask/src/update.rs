//! `update`: refreshes a project's copy of the helpers, and adds to it.

use crate::{
    project::{self, Manifest, OURS, Options, Project},
    workspace::{PROJECTS, Workspace},
};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Request {
    /// The folder of a project that `new` or `add` has set up
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn run(checkout: &Workspace, Request { folder, options }: Request) -> Result<()> {
    let folder = project::crate_folder(&folder)?;
    // Cargo is not asked: it cannot read a project whose helpers are incomplete.
    let root = folder.ancestors().find(|above| is_root(checkout, above)).with_context(|| {
        format!(
            "{} has no copy of the helpers in {OURS}/: `cargo xtask add` sets a crate up",
            folder.display()
        )
    })?;
    let mut project = Project::open(checkout, root)?;
    project.depend_on_chosen(&folder, &options)?;
    project.check_rust_version()?;
    println!("{}", project.save(&options)?);
    Ok(())
}

fn is_root(checkout: &Workspace, folder: &Path) -> bool {
    match folder.starts_with(checkout.root.join(PROJECTS)) {
        true => Manifest::read(folder).is_ok_and(|it| it.get(&["workspace"]).is_some()),
        false => folder.join(OURS).is_dir() && folder.join("Cargo.toml").is_file(),
    }
}
