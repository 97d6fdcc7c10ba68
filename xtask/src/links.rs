//! Relative symbolic links, which survive a move of the checkout.

use anyhow::{Context, Result};
use std::{
    fs, io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

/// Makes `link` lead to `target`, in place of whatever file is there.
pub fn make(link: &Path, target: &Path) -> Result<()> {
    let attempt = || {
        let folder = link.parent().unwrap_or(link);
        fs::create_dir_all(folder)?;
        let path = relative(&folder.canonicalize()?, &target.canonicalize()?);
        if link.read_link().is_ok_and(|present| present == path) {
            return Ok(());
        }
        // Renaming is atomic, so another build or a running script never finds the link missing.
        let fresh = link.with_added_extension(std::process::id().to_string());
        symlink(path, &fresh)?;
        fs::rename(&fresh, link).inspect_err(|_| drop(fs::remove_file(&fresh)))
    };
    attempt().with_context(|| format!("cannot make the link {}", link.display()))
}

pub fn remove(link: &Path) -> Result<()> {
    match fs::remove_file(link) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", link.display())),
    }
}

/// Removes the links in `folder` for which `keep(name, where it leads)` is false. Files stay.
pub fn remove_unless(folder: &Path, keep: impl Fn(&str, &Path) -> bool) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for entry in folder.read_dir()?.flatten() {
        if entry.path().read_link().is_ok_and(|to| !keep(&entry.file_name().to_string_lossy(), &to))
        {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

fn relative(from: &Path, to: &Path) -> PathBuf {
    let common = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(common).map(|_| "..".as_ref()).chain(to.iter().skip(common)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_replaces_a_copy_and_survives_a_move() {
        let top = tempfile::tempdir().unwrap();
        let (old, new) = (top.path().join("old place"), top.path().join("new"));
        for (file, content) in [("target/program", "fresh"), ("bin/x/program", "stale copy")] {
            fs::create_dir_all(old.join(file).parent().unwrap()).unwrap();
            fs::write(old.join(file), content).unwrap();
        }
        make(&old.join("bin/x/program"), &old.join("target/program")).unwrap();
        fs::rename(old, &new).unwrap();
        assert_eq!(fs::read_to_string(new.join("bin/x/program")).unwrap(), "fresh");
    }

    #[test]
    fn only_unwanted_links_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        fs::write(at("notes"), "mine").unwrap();
        ["kept", "stale"].into_iter().for_each(|name| symlink("nowhere", at(name)).unwrap());
        remove_unless(folder.path(), |name, _| name == "kept").unwrap();
        assert!(at("notes").exists() && at("kept").is_symlink() && !at("stale").is_symlink());
    }
}
