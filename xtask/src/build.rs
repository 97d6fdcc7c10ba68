//! `build-all`: builds samples, goes on after a failure, and links what was built.

use crate::{
    links, process, rust_src,
    workspace::{Sample, Workspace},
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};
use toolchain_probe::{ARCH_VARIABLE, Arch, DEBUG_VARIABLE};

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Settings {
    /// Build into bin/linux/debug/: an unoptimised host, and kernels that check for overflow and say why they panic
    #[arg(long)]
    debug: bool,
    /// The oldest GPU generation to run on, such as sm_61
    #[arg(long)]
    arch: Option<Arch>,
}

/// Each program that was built, by name.
type Programs = BTreeMap<String, PathBuf>;

pub struct Built {
    /// Where the links are.
    pub folder: PathBuf,
    failed: Vec<String>,
}

impl Built {
    pub fn require_all(&self) -> Result<()> {
        ensure!(self.failed.is_empty(), "did not build: {}", self.failed.join(", "));
        Ok(())
    }
}

pub fn samples(workspace: &Workspace, samples: &[&Sample], settings: Settings) -> Result<Built> {
    let started = Instant::now();
    // Cargo has a lock of its own. This one keeps two runs from tidying away each other's links.
    fs::create_dir_all(&workspace.target_dir)?;
    let lock = File::create(workspace.target_dir.join("xtask.lock"))?;
    lock.lock()?;
    rust_src::ensure()?;
    let names: Vec<&str> = samples.iter().filter(|it| !it.is_project).map(|it| &*it.name).collect();
    let programs =
        if names.is_empty() { BTreeMap::new() } else { packages(workspace, &names, settings)? };

    let bin = workspace.root.join("bin");
    let folder = bin.join("linux").join(if settings.debug { "debug" } else { "release" });
    let known = workspace.program_names();
    links::remove_unless(&folder, |name, _| known.contains(&name))?;
    let mut failed = Vec::new();
    for sample in samples {
        // A folder that was copied brings the other sample's link along.
        let is_program =
            |to: &Path| ["release", "debug"].iter().any(|dir| to.with_file_name("").ends_with(dir));
        links::remove_unless(&sample.folder, |name, to| {
            sample.names().any(|own| own == name) || !is_program(to)
        })?;
        let owner = workspace.find(&sample.name)?;
        if owner.folder != sample.folder {
            eprintln!(
                "error: {} has the name of {}: change it in its Cargo.toml",
                sample.folder.display(),
                owner.folder.display()
            );
            failed.push(sample.folder.display().to_string());
            continue;
        }
        let own_programs =
            sample.is_project.then(|| project(workspace, sample, settings)).transpose()?;
        let program = own_programs.as_ref().unwrap_or(&programs).get(&sample.name);
        for link in sample.names().flat_map(|name| [folder.join(name), sample.folder.join(name)]) {
            match program {
                Some(program) => links::make(&link, program)?,
                None => links::remove(&link)?, // or an old binary would pass for the new one
            }
        }
        failed.extend(program.is_none().then(|| sample.name.clone()));
    }
    // The SDK's own layout has the processor's name in the path.
    links::make(&bin.join(env::consts::ARCH).join("linux"), &bin.join("linux"))?;

    let (built, seconds) = (samples.len() - failed.len(), started.elapsed().as_secs_f64());
    let place = folder.strip_prefix(&workspace.root).unwrap_or(&folder).display();
    eprintln!("{built} built, {} failed, in {seconds:.1} s: see {place}/", failed.len());
    Ok(Built { folder, failed })
}

/// Builds as many of the packages as can be built, links their PTX in `bin/ptx/`, and returns their
/// programs by name. The caller has seen to `rust-src`.
pub fn packages(workspace: &Workspace, names: &[&str], settings: Settings) -> Result<Programs> {
    let mut cargo = process::cargo();
    cargo.arg("build").args(names.iter().flat_map(|name| ["--package", name]));
    build(cargo, &workspace.root.join("bin/ptx"), settings)
}

/// A project shares our target folder, and with it most of our builds.
fn project(workspace: &Workspace, project: &Sample, settings: Settings) -> Result<Programs> {
    let mut cargo = process::cargo();
    cargo.arg("build").env("CARGO_TARGET_DIR", &workspace.target_dir).current_dir(&project.folder);
    build(cargo, &workspace.root.join("bin/ptx/projects"), settings)
}

fn build(mut cargo: Command, ptx: &Path, settings: Settings) -> Result<Programs> {
    cargo.args(["--keep-going", "--message-format=json-render-diagnostics"]);
    if settings.debug {
        cargo.env(DEBUG_VARIABLE, "1");
    } else {
        cargo.arg("--release");
    }
    cargo.envs(settings.arch.map(|arch| (ARCH_VARIABLE, arch.to_string())));
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;

    let (mut programs, mut modules) = (BTreeMap::new(), Vec::new());
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        if let Some((name, path)) =
            message["target"]["name"].as_str().zip(message["executable"].as_str())
        {
            programs.insert(name.into(), path.into());
        }
        if let Some(out_dir) = message["out_dir"].as_str() {
            let files = Path::new(out_dir)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|file| file.path());
            modules.extend(files.filter(|file| file.extension().is_some_and(|it| it == "ptx")));
        }
    }
    links::remove_unless(ptx, |name, _| ptx.join(name).exists())?;
    for module in &modules {
        links::make(&ptx.join(module.file_name().unwrap_or_default()), module)?;
    }
    Ok(programs)
}
