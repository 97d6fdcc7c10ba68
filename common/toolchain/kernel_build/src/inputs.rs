//! Tells the outer cargo what a PTX module was built from.

use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

pub fn watch(ptx: &Path, target_dir: &Path) -> Result<()> {
    // Cargo lists the sources of the crate and of its path dependencies beside the module.
    let listing = ptx.with_extension("d");
    let rule = fs::read_to_string(&listing)
        .with_context(|| format!("cannot read {}", listing.display()))?;
    // What the kernel build itself wrote is newer than this script's start, so would always look changed.
    let sources = prerequisites(&rule).filter(|source| !source.starts_with(target_dir));
    let mut files = BTreeSet::new();
    for source in sources {
        let mut manifests = source.ancestors().map(|above| above.join("Cargo.toml"));
        files.extend(manifests.find(|manifest| manifest.is_file()));
        files.insert(source);
    }
    files.iter().for_each(|file| println!("cargo::rerun-if-changed={}", file.display()));

    // The inner cargo sets its own, whatever the outer one was given.
    let is_outer = |name: &String| !name.starts_with("CARGO") && name != "OUT_DIR";
    for variable in rustc_codegen_nvvm::variables_read().into_iter().filter(is_outer) {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    Ok(())
}

/// The files after the colon of a Makefile rule, in which a backslash protects a space.
fn prerequisites(rule: &str) -> impl Iterator<Item = PathBuf> {
    let words: Vec<_> = rule.replace("\\ ", "\0").split_whitespace().map(str::to_owned).collect();
    let after_target = words.into_iter().skip_while(|word| !word.ends_with(':')).skip(1);
    after_target.map(|word| word.replace('\0', " ").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_their_spaces() {
        let found: Vec<_> = prerequisites("/a\\ b/k.ptx: /a\\ b/lib.rs /é/x.rs\n").collect();
        assert_eq!(found, [Path::new("/a b/lib.rs"), Path::new("/é/x.rs")]);
    }
}
