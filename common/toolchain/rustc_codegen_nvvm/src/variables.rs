//! Remembers which environment variables the kernels' crates read with `env!`.
//!
//! Only rustc's listing for each crate names them, and only the wrapper knows where that is.

use crate::WRAPPER_VARIABLE;
use std::{
    collections::BTreeSet,
    env, fs, io,
    path::{Path, PathBuf},
};

/// The folder that has a file of names for each crate that read any.
fn folder() -> PathBuf {
    Path::new(&env::var_os(WRAPPER_VARIABLE).unwrap_or_default()).join("variables")
}

pub(crate) fn record(listing: &Path) -> io::Result<()> {
    let text = fs::read_to_string(listing)?;
    let names = text.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
    let names: Vec<&str> = names.collect();
    if names.is_empty() {
        return Ok(());
    }
    fs::create_dir_all(folder())?;
    fs::write(folder().join(listing.file_name().unwrap_or_default()), names.join("\n"))
}

/// The environment variables that any kernel crate built so far has read.
pub fn variables_read() -> BTreeSet<String> {
    let files = folder().read_dir().into_iter().flatten().flatten();
    let lists = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    lists.flat_map(|list| list.lines().map(String::from).collect::<Vec<_>>()).collect()
}
