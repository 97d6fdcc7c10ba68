//! An output file. It is checked before the work, and written whole or not at all.

use crate::{Error, Result, signals::Deferred};
use std::{
    ffi::CString,
    fmt::Display,
    fs::{self, File, Metadata},
    io::{self, BufWriter, Seek, Write},
    os::{
        fd::AsRawFd,
        unix::{ffi::OsStrExt, fs::MetadataExt},
    },
    path::{Path, PathBuf},
};

/// The file that a flag writes.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    pub flag: &'static str,
    pub path: &'a Path,
}

impl Destination<'_> {
    pub fn extension(self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub fn failure(self, why: impl Display) -> Error {
        Error::new(format!("{}: cannot write {:?}: {why}", self.flag, self.path))
    }

    /// Fails now, and not after the work, if the file could not be written.
    pub fn require_usable(self) -> Result {
        Draft::new(self.path).map(drop).map_err(|error| self.failure(error))
    }

    /// Refuses to write over the `input` that another `flag` names, under any spelling and through any link.
    pub fn require_distinct(self, flag: &str, input: &Path) -> Result {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        match identity(input).is_some_and(|it| identity(self.path) == Some(it)) {
            true => Err(Error::new(format!("{} is the same file as {flag}", self.flag))),
            false => Ok(()),
        }
    }

    /// Writes what `fill` gives. A failure or a signal leaves the folder as it was.
    pub fn write(self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let attempt = || {
            let draft = Draft::new(self.path)?;
            let mut writer = BufWriter::new(&draft.file);
            fill(&mut writer)?;
            writer.into_inner()?.sync_all()?;
            draft.publish()
        };
        attempt().map_err(|error| self.failure(error))?;
        println!("Wrote {}", self.path.display());
        Ok(())
    }
}

/// A file that has no name yet, so that it vanishes however the process ends.
struct Draft {
    file: File,
    target: PathBuf,
    replaced: Option<Metadata>,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        let replaced = match path.metadata() {
            Ok(it) if it.is_file() && !it.permissions().readonly() => Some(it),
            Ok(_) => {
                return Err(io::Error::other("it exists, and is not a file that may be written"));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A link stays, and the file that it leads to is written. A loop of links has failed above.
        let mut target = path.to_owned();
        while let Ok(next) = target.read_link() {
            target = folder_of(&target).join(next);
        }
        let folder = if target.as_os_str().as_bytes().ends_with(b"/") {
            &target
        } else {
            folder_of(&target)
        };
        let file = tempfile::tempfile_in(folder).map_err(|error| {
            io::Error::other(match folder.is_dir() {
                true => format!("cannot make a file in the folder {folder:?}: {}", error.kind()),
                false => format!("the folder {folder:?} does not exist"),
            })
        })?;
        Ok(Self { file, target, replaced })
    }

    /// Only a rename can replace a file in one step, so the draft gets a temporary name first.
    fn publish(mut self) -> io::Result<()> {
        let _signals = Deferred::new();
        let named = tempfile::Builder::new().make_in(folder_of(&self.target), |name| {
            // File systems without `O_TMPFILE`, such as NFS and FAT, cannot name an open file.
            link(&self.file, name).or_else(|_| copy(&mut self.file, name))
        })?;
        if let Some(replaced) = self.replaced {
            fs::set_permissions(named.path(), replaced.permissions())?;
        }
        Ok(named.persist(self.target)?)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let (to, here) = (CString::new(name.as_os_str().as_bytes())?, libc::AT_FDCWD);
    // SAFETY: both paths are NUL-terminated.
    match unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn copy(file: &mut File, name: &Path) -> io::Result<()> {
    let mut named = File::create_new(name)?;
    let copied =
        file.rewind().and_then(|()| io::copy(file, &mut named)).and_then(|_| named.sync_all());
    copied.inspect_err(|_| drop(fs::remove_file(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let (old, target) = (folder.path().join("old"), folder.path().join("new"));
        let mut file = File::create_new(&old).unwrap();
        file.write_all(b"pixels").unwrap();
        fs::remove_file(old).unwrap();
        assert!(link(&file, &target).is_err());
        Draft { file, target: target.clone(), replaced: None }.publish().unwrap();
        assert_eq!(fs::read(target).unwrap(), b"pixels");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
