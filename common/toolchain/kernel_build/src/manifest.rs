//! What a kernel crate's `Cargo.toml` says about building it.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};
use toolchain_probe::Arch;

pub struct Manifest {
    pub workspace: PathBuf,
    /// Where cargo is configured to keep intermediate files.
    pub build_dir: PathBuf,
    /// `arch` under `[package.metadata.kernels]`, in a crate that needs more than the default.
    pub arch: Option<Arch>,
    /// Whether it uses a crate beyond the toolchain's, whose version only the lock file records.
    pub has_own_libraries: bool,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = (folder.join("Cargo.toml").canonicalize())
            .with_context(|| format!("there is no kernel crate in {}", folder.display()))?;
        let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
            .args(["metadata", "--format-version=1", "--no-deps", "--manifest-path"])
            .arg(&path)
            .output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let metadata: Value = serde_json::from_slice(&output.stdout)?;
        let package = items(&metadata["packages"])
            .find(|package| package["manifest_path"].as_str() == path.to_str())
            .with_context(|| format!("{} is not a package", path.display()))?;

        let mut kinds = items(&package["targets"]).flat_map(|target| items(&target["crate_types"]));
        ensure!(
            kinds.any(|kind| kind == "cdylib"),
            r#"{} needs `crate-type = ["cdylib", "rlib"]` under [lib]"#,
            path.display()
        );
        require_workspace(&path, &metadata)?;
        let arch = package["metadata"]["kernels"]["arch"].as_str().map(str::parse).transpose();
        Ok(Self {
            workspace: metadata["workspace_root"].as_str().unwrap_or_default().into(),
            build_dir: metadata["build_directory"].as_str().unwrap_or_default().into(),
            has_own_libraries: has_own_libraries(&metadata, package),
            arch: arch.map_err(|why| anyhow!("{}: {why}", path.display()))?,
        })
    }
}

fn has_own_libraries(metadata: &Value, package: &Value) -> bool {
    items(&package["dependencies"]).filter(|it| it["kind"] != "dev").any(|dependency| {
        let member = items(&metadata["packages"]).find(|it| it["name"] == dependency["name"]);
        !["bytemuck", "cuda_std", "cust_core", "support"].iter().any(|it| dependency["name"] == *it)
            && (member.filter(|_| dependency["path"].is_string()))
                .is_none_or(|member| has_own_libraries(metadata, member))
    })
}

/// Cargo builds the kernel crate by itself, and takes the patches from that crate's workspace root.
fn require_workspace(manifest: &Path, metadata: &Value) -> Result<()> {
    let is_root = metadata["workspace_root"].as_str().map(Path::new) == manifest.parent();
    ensure!(
        !is_root || fs::read_to_string(manifest)?.contains("cuda_std_macros"),
        "{} is not in your workspace, so the patches do not reach it: add a `[workspace]` table to \
         the Cargo.toml that has `[patch.crates-io]`, with the kernel crate among its members",
        manifest.display()
    );
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
