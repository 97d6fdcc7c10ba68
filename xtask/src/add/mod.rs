//! `add`: gives an existing crate or workspace a kernel crate, and all that it takes to build one.

mod build_script;
mod host;
mod prebuilt;
mod sources;

use crate::{
    project::{self, Options, Project, relative},
    workspace::{Workspace, text},
};
use anyhow::Result;
use host::Host;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Request {
    /// The folder of a crate. A virtual workspace gets a new member, `gpu`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Have a library ship its PTX, so that its users need no patches and no rust-src
    #[arg(long)]
    prebuilt: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(checkout: &Workspace, Request { folder, prebuilt, options }: Request) -> Result<()> {
    let folder = project::crate_folder(&folder)?;
    let metadata = project::metadata(&folder)?;
    let mut project = Project::open(checkout, text(&metadata["workspace_root"]).as_ref())?;
    let mut host = Host::find(&mut project, &metadata, &folder)?;

    if !host.has_kernels {
        sources::kernel_crate(checkout, &mut project, &host)?;
        sources::launcher(&mut project, &mut host)?;
        build_script::extend(&mut project, &mut host)?;
        project.depend(
            &host.folder,
            "dependencies",
            "gpu_runtime",
            &[("default-features", false.into())],
        )?;
    }
    project.depend(&host.folder, "build-dependencies", "kernel_build", &[])?;
    if prebuilt {
        prebuilt::set_up(&mut project, &mut host)?;
    }
    project.depend_on_chosen(&host.folder, &options)?;
    match project.toolchain_file() {
        None if !host.has_kernels => project.pin_rust_version()?,
        _ => project.check_rust_version()?,
    }

    let kernels = relative(&project.root, &host.kernels.join("src/lib.rs"));
    let variable = if prebuilt { "UPDATE_PTX=1 " } else { "" };
    let package =
        if host.folder == project.root { "".into() } else { format!(" -p {}", host.name) };
    project
        .changes
        .written
        .extend([host.script.edited(), host.root_module.edited()].into_iter().flatten());
    println!("{}", project.save(&options)?);
    println!(
        "Next, run `{variable}cargo test{package}` there, which needs no GPU, and edit {kernels}."
    );
    Ok(())
}
