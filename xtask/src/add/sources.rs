//! The first kernel, and the module that launches and tests it.

use super::host::Host;
use crate::{
    project::{File, Manifest, Project},
    workspace::Workspace,
};
use anyhow::{Context, Result};

pub fn kernel_crate(checkout: &Workspace, project: &mut Project, host: &Host) -> Result<()> {
    let folder = &host.kernels;
    project.create_manifest(folder, &host.fill(include_str!("templates/kernels.toml.txt")))?;
    let ours = Manifest::read(&checkout.root)?;
    let version = ours.get(&["workspace", "dependencies", "cuda_std"]).context("no cuda_std")?;
    project.manifest(folder)?.table(&["dependencies"], "")?.insert("cuda_std", version.clone());
    project.depend(folder, "dependencies", "support", &[])?;
    let source = host.fill(include_str!("templates/kernels.rs.txt"));
    project.changes.written.push(File::new(folder.join("src/lib.rs"), source));
    project.manifest(&host.folder)?.require_path(&["dependencies"], &host.kernels_name, folder, &[])
}

pub fn launcher(project: &mut Project, host: &mut Host) -> Result<()> {
    let source = host.fill(include_str!("templates/launcher.rs.txt"));
    let root = &mut host.root_module;
    if !root.path.exists() {
        root.content = source;
        return Ok(());
    }
    let file = |name: &str| root.path.with_file_name(format!("{name}.rs"));
    let is_free = |name: &&str| {
        let mut words = root.content.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_on_disk = file(name).exists() || root.path.with_file_name(name).exists();
        !is_on_disk && !words.any(|word| word == *name)
    };
    let name = (["gpu", "cuda", "gpu_launch"].into_iter().find(is_free))
        .context("the modules `gpu`, `cuda` and `gpu_launch` are all taken: rename one")?;
    // Cargo takes every file in `src/bin/` for a program.
    let is_among_programs = root.path.parent().is_some_and(|it| it.ends_with("src/bin"));
    let path =
        if is_among_programs { root.path.with_file_name(name).join("mod.rs") } else { file(name) };
    project.changes.written.push(File::new(path, source));
    root.content = declare(&root.content, name);
    Ok(())
}

/// Declares a module after the other items, but before the tests, which clippy wants last.
fn declare(source: &str, module: &str) -> String {
    let end = source.rfind("\n\n#[cfg(test)]\nmod ").unwrap_or(source.trim_end().len());
    let (items, tests) = source.split_at(end);
    let gap = if items.is_empty() { "" } else { "\n\n" };
    format!("{items}{gap}pub mod {module};{}", if tests.is_empty() { "\n" } else { tests })
}
