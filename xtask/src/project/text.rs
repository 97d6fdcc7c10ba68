//! A user's text file, which is edited with plain line feeds and written back as it was encoded.

use super::File;
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Text {
    pub path: PathBuf,
    pub content: String,
    original: String,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        let original =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.into(), content: plain(&original), original })
    }

    /// A file that is not there yet.
    pub fn new(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self { path: path.into(), content: content.into(), original: String::new() }
    }

    /// The file to write, if there was an edit.
    pub fn edited(self) -> Option<File> {
        let count = |ending| self.original.matches(ending).count();
        let ending = if 2 * count("\r\n") > count("\n") { "\r\n" } else { "\n" };
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let encoded = format!("{mark}{}", self.content.replace('\n', ending));
        (self.content != plain(&self.original)).then(|| File::new(self.path, encoded))
    }
}

fn plain(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}
