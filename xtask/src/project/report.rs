//! Tells the user what a command changes.

use super::{Changes, OURS};
use std::path::Path;

/// A line for each of the user's own files, one for the helpers, and the notes. Call it before the
/// changes are made.
pub fn summary(root: &Path, changes: &Changes, notes: &[String]) -> String {
    let paths = changes.written.iter().map(|file| &file.path).chain(&changes.removed);
    let (ours, mut own): (Vec<_>, Vec<_>) = paths.partition(|it| it.starts_with(root.join(OURS)));
    own.sort();
    let verb = |path: &Path| if path.exists() { "changed" } else { "created" };
    let line = |path: &Path| {
        format!("  {} {}", verb(path), path.strip_prefix(root).unwrap_or(path).display())
    };
    let mut lines: Vec<String> = own.into_iter().map(|path| line(path)).collect();
    if !ours.is_empty() {
        let files = if ours.len() == 1 { "file" } else { "files" };
        lines.push(format!("{}/ ({} {files})", line(&root.join(OURS)), ours.len()));
    }
    let heading = match lines.is_empty() {
        true => format!("{} is up to date.", root.display()),
        false => format!("In {}:", root.display()),
    };
    [&[heading], &*lines, notes].concat().join("\n")
}
