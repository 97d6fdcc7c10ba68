//! The version of Rust that a project is built with.

use super::{File, Project, Text};
use anyhow::{Context, Result};
use std::{fs, path::PathBuf};
use toml_edit::DocumentMut;

const FILE: &str = "rust-toolchain.toml";

impl Project<'_> {
    /// Gives the project our `rust-toolchain.toml`.
    pub fn pin_rust_version(&mut self) -> Result<()> {
        let ours = Text::read(&self.checkout.root.join(FILE))?;
        self.changes.written.push(File::new(self.root.join(FILE), ours.content));
        Ok(())
    }

    /// The file that rustup goes by.
    pub fn toolchain_file(&self) -> Option<PathBuf> {
        let names =
            self.root.ancestors().flat_map(|it| ["rust-toolchain", FILE].map(|name| it.join(name)));
        names.into_iter().find(|path| path.is_file())
    }

    /// Leaves a note if the project asks for another version than ours.
    pub fn check_rust_version(&mut self) -> Result<()> {
        let ours: DocumentMut = Text::read(&self.checkout.root.join(FILE))?.content.parse()?;
        let version = ours["toolchain"]["channel"].as_str().context("no Rust version is pinned")?;
        let differs =
            |path: &PathBuf| fs::read_to_string(path).is_ok_and(|it| !it.contains(version));
        if let Some(path) = self.toolchain_file().filter(differs) {
            let path = path.display();
            self.notes
                .push(format!("Kernels are tested with Rust {version}; {path} asks for another."));
        }
        Ok(())
    }
}
