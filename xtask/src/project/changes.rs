//! Writes and removes a set of files, or leaves everything as it was.

use anyhow::{Context, Result};
use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

pub struct File {
    pub path: PathBuf,
    pub content: Vec<u8>,
    /// A first copy keeps its source's time, so that projects with one target folder build it once.
    pub modified: Option<SystemTime>,
}

impl File {
    pub fn new(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), modified: None }
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(Self { modified: path.metadata()?.modified().ok(), ..Self::new(path, fs::read(path)?) })
    }

    /// The files under `from`, as if they were under `to`. It leaves out links, and the entries of the
    /// top level that are named in `skipped`.
    pub fn all_under(from: &Path, to: &Path, skipped: &[&str]) -> Result<Vec<Self>> {
        let about =
            from.symlink_metadata().with_context(|| format!("cannot read {}", from.display()))?;
        let mut files = Vec::new();
        if about.is_file() {
            files.push(Self { path: to.into(), ..Self::read(from)? });
        } else if about.is_dir() {
            for entry in from.read_dir()? {
                let name = entry?.file_name();
                if !skipped.iter().any(|skipped| name == *skipped) {
                    files.extend(Self::all_under(&from.join(&name), &to.join(&name), &[])?);
                }
            }
        }
        Ok(files)
    }

    fn write(&self) -> io::Result<()> {
        fs::write(&self.path, &self.content)?;
        self.modified.map_or(Ok(()), |time| fs::File::open(&self.path)?.set_modified(time))
    }
}

#[derive(Default)]
pub struct Changes {
    pub written: Vec<File>,
    pub removed: Vec<PathBuf>,
}

impl Changes {
    /// Makes the changes, and takes them back if one of them or `check` fails.
    pub fn apply(&self, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut journal = Journal::default();
        let outcome = journal.apply(self).and_then(|()| check());
        if outcome.is_err() {
            journal.undo();
            return outcome;
        }
        for file in &self.removed {
            let _ = file.ancestors().skip(1).try_for_each(fs::remove_dir); // stops at one in use
        }
        // Cargo also looks at the time of a folder that a build script watches.
        for folder in journal.new_folders.iter().rev() {
            let times =
                folder.read_dir()?.filter_map(|it| it.ok()?.metadata().ok()?.modified().ok());
            let _ = times.max().map(|newest| fs::File::open(folder)?.set_modified(newest));
        }
        Ok(())
    }
}

/// What it takes to undo the changes so far.
#[derive(Default)]
struct Journal {
    old_files: Vec<File>,
    new_files: Vec<PathBuf>,
    /// Each comes after its parent.
    new_folders: Vec<PathBuf>,
}

impl Journal {
    fn apply(&mut self, changes: &Changes) -> Result<()> {
        for file in &changes.written {
            self.write(file).with_context(|| format!("cannot write {}", file.path.display()))?;
        }
        for path in &changes.removed {
            let removed = File::read(path).and_then(|old| fs::remove_file(path).map(|()| old));
            let old = removed.with_context(|| format!("cannot remove {}", path.display()))?;
            self.old_files.push(old);
        }
        Ok(())
    }

    fn write(&mut self, file: &File) -> io::Result<()> {
        let is_missing = |path: &&Path| path.symlink_metadata().is_err();
        let folders: Vec<_> = file.path.ancestors().skip(1).take_while(is_missing).collect();
        for folder in folders.into_iter().rev() {
            fs::create_dir(folder)?;
            self.new_folders.push(folder.into());
        }
        match is_missing(&&*file.path) {
            true => self.new_files.push(file.path.clone()),
            false => self.old_files.push(File::read(&file.path)?),
        }
        file.write()
    }

    fn undo(self) {
        self.new_files.iter().for_each(|path| drop(fs::remove_file(path)));
        self.old_files.iter().rev().for_each(|file| drop(file.write()));
        self.new_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_leaves_nothing_half_made() {
        let top = tempfile::tempdir().unwrap();
        for folder in [top.path().join("new/deeper"), top.path().into()] {
            // The second needs the first to be a folder.
            let written = ["a", "a/b"].map(|name| File::new(folder.join(name), "x")).into();
            assert!(Changes { written, removed: Vec::new() }.apply(|| Ok(())).is_err());
            assert_eq!(top.path().read_dir().unwrap().count(), 0);
        }
    }

    #[test]
    fn a_failed_check_restores_what_was_changed_or_removed() {
        let top = tempfile::tempdir().unwrap();
        let paths = ["changed", "removed"].map(|name| top.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "old").unwrap());
        let changes =
            Changes { written: vec![File::new(&paths[0], "new")], removed: paths[1..].into() };
        assert!(changes.apply(|| anyhow::bail!("no")).is_err());
        assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), ["old", "old"]);
    }
}
