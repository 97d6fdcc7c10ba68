//! `--prebuilt`: the library ships its PTX, and compiles its kernels only for its own tests.

use super::{build_script, host::Host};
use crate::project::{File, Manifest, Project};
use anyhow::{Context, Result, ensure};
use toml_edit::{Array, Item, value};

const FEATURE: &str = "build-kernels";

pub fn set_up(project: &mut Project, host: &mut Host) -> Result<()> {
    ensure!(host.is_library, "--prebuilt is for a library, and {} has none", host.name);
    let root = project.root.clone();
    ensure!(
        !has_first_resolver(project.manifest(&root)?),
        "--prebuilt: cargo's first resolver would turn the tests' feature on in every build: set \
         `resolver = \"2\"` in {}",
        root.join("Cargo.toml").display()
    );
    let manifest = project.manifest(&host.folder)?;
    if manifest.get(&["features", FEATURE]).is_some() && host.script.content.contains(FEATURE) {
        return Ok(());
    }
    let test = host.folder.join("tests/shipped_ptx.rs");
    ensure!(!test.exists(), "--prebuilt: {} is in the way", test.display());
    ensure!(
        manifest.get(&["features", FEATURE]).is_none(),
        "--prebuilt: {} has a feature `{FEATURE}` of its own",
        host.name
    );
    ensure!(
        manifest.get(&["package", "autotests"]).and_then(Item::as_bool) != Some(false),
        "--prebuilt: with `autotests = false`, the test for stale PTX would not run"
    );
    let plain = host.fill(build_script::FUNCTION);
    ensure!(
        host.script.content.contains(&plain),
        "--prebuilt: {} does not have `build_kernels` as `add` writes it: see docs/projects.md",
        host.script.path.display()
    );
    let shipping = host.fill(include_str!("templates/ship_kernels.rs.txt"));
    host.script.content = host.script.content.replace(&plain, &shipping);

    let toolchain = manifest.table(&["build-dependencies"], "")?.get_mut("kernel_build");
    let toolchain = toolchain.context("kernel_build is not a build dependency")?;
    toolchain["optional"] = value(true);
    toolchain.as_inline_table_mut().into_iter().for_each(|it| it.fmt());
    let features = manifest.table(&["features"], "")?;
    features.insert(FEATURE, value(Array::from_iter(["dep:kernel_build"])));

    let settings = [("features", Array::from_iter([FEATURE]).into())];
    manifest.require_path(&["dev-dependencies"], &host.name, &host.folder, &settings)?;
    if let Some(mut key) = manifest.table(&["dev-dependencies"], "")?.key_mut(&host.name) {
        key.leaf_decor_mut().set_prefix("# So that the tests compile the kernels afresh.\n");
    }
    project
        .changes
        .written
        .push(File::new(test, host.fill(include_str!("templates/shipped_ptx.rs.txt"))));
    Ok(())
}

fn has_first_resolver(root: &Manifest) -> bool {
    let text = |keys: &[&str]| root.get(keys).and_then(Item::as_str);
    let inherited = || root.get(&["package"]).and(text(&["workspace", "package", "edition"]));
    match text(&["workspace", "resolver"]).or(text(&["package", "resolver"])) {
        Some(resolver) => resolver == "1",
        None => text(&["package", "edition"]).or_else(inherited).is_none_or(|it| it < "2021"),
    }
}
