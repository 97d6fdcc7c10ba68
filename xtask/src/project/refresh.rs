//! Works out how to bring a project's copy of the helpers up to date without losing an edit.

use super::{
    Changes, File, Helpers,
    record::{self, checksum},
};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The helpers that have been copied to `home`.
pub fn present(checkout: &Workspace, home: &Path) -> Result<Vec<String>> {
    let recorded = if home.join(record::NAME).exists() { record::read(home)? } else { [].into() };
    let is_there =
        |manifest: PathBuf| recorded.contains_key(&manifest) || home.join(manifest).exists();
    let packages = checkout.packages.iter().filter(|it| is_there(it.folder.join("Cargo.toml")));
    Ok(packages.map(|package| package.name.clone()).collect())
}

/// Adds to `changes` what makes `home` a current copy, and returns a note on each edited file.
///
/// An edit stays if the checkout's version of that file is still the one it was made to. Any other is
/// an error, unless `force` has it set aside.
pub fn plan(
    checkout: &Workspace,
    helpers: &Helpers,
    home: &Path,
    force: bool,
    changes: &mut Changes,
) -> Result<Vec<String>> {
    let files = helpers.files()?;
    let new_record = record::of(checkout, &files);
    let mut recorded = record::read(home)?;
    let on_disk = |path: &Path| fs::read(path).ok().map(|content| checksum(&content));
    let (mut notes, mut conflicts) = (Vec::new(), Vec::new());
    let is_first_copy = !home.exists();

    for file in files {
        let (path, new) = (home.join(&file.path), checksum(&file.content));
        let (copied, found) = (recorded.remove(&file.path), on_disk(&path));
        let is_edited = found.is_some() && found != copied;
        if found.as_ref() == Some(&new) {
            continue;
        } else if is_edited && copied == Some(new) {
            notes.push(format!("Kept your edits to {}.", path.display()));
            continue;
        }
        conflicts.extend(is_edited.then(|| path.clone()));
        // With its source's time, cargo could take a changed file for one that it has built.
        let modified = file.modified.filter(|_| is_first_copy);
        changes.written.push(File { path, modified, ..file });
    }
    for (obsolete, copied) in recorded {
        let path = home.join(obsolete);
        if let Some(found) = on_disk(&path) {
            conflicts.extend((found != copied).then(|| path.clone()));
            changes.removed.push(path);
        }
    }

    let list: String = conflicts.iter().map(|path| format!("\n  {}", path.display())).collect();
    ensure!(
        force || conflicts.is_empty(),
        "nothing was changed, because edits to these files would be lost:{list}\n\
         --force replaces them, and keeps your version of each beside it as FILE.orig"
    );
    for path in conflicts {
        let mut backup = path.with_added_extension("orig");
        while backup.exists() {
            backup.add_extension("orig");
        }
        notes.push(format!("Saved your version as {}.", backup.display()));
        changes.written.insert(0, File::new(backup, fs::read(path)?));
    }
    let path = home.join(record::NAME);
    if on_disk(&path) != Some(checksum(new_record.as_bytes())) {
        changes.written.push(File::new(path, new_record));
    }
    Ok(notes)
}
