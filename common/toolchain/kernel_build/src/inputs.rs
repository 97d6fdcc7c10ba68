//! Tells the outer cargo what a PTX module was built from.

use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

pub fn watch(ptx: &Path) -> Result<()> {
    // Cargo lists the sources of the crate and of its path dependencies beside the module.
    let listing = ptx.with_extension("d");
    let rule = fs::read_to_string(&listing)
        .with_context(|| format!("cannot read {}", listing.display()))?;
    let folder = ptx.parent().context("the module is in no folder")?;
    let target_dir = folder.ancestors().nth(2).unwrap_or(folder);
    // What the kernel build itself wrote is newer than this script's start, so would always look changed.
    let sources = prerequisites(&rule).filter(|source| !source.starts_with(target_dir));
    let mut files = BTreeSet::new();
    for source in sources {
        let mut manifests = source.ancestors().map(|above| above.join("Cargo.toml"));
        files.extend(manifests.find(|manifest| manifest.is_file()));
        files.insert(source);
    }
    files.iter().for_each(|file| println!("cargo::rerun-if-changed={}", file.display()));

    // Only rustc's own listings have the variables that `env!` read.
    let listings = folder.join("deps").read_dir()?.flatten().map(|entry| entry.path());
    let listings = listings.filter(|path| path.extension().is_some_and(|ending| ending == "d"));
    for listing in listings.filter_map(|path| fs::read_to_string(path).ok()) {
        let read =
            listing.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
        // The inner cargo sets its own, whatever the outer one was given.
        for variable in read.filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR") {
            println!("cargo::rerun-if-env-changed={variable}");
        }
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
