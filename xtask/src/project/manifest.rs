//! Edits a `Cargo.toml`, keeping its comments, its order and its line endings.

use super::{File, Text};
use anyhow::{Context, Result, ensure};
use std::path::{Component, Path, PathBuf};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, Value};

pub struct Manifest {
    pub toml: DocumentMut,
    text: Text,
    /// `toml` before any edit, as it prints.
    unedited: String,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::parse(Text::read(&folder.join("Cargo.toml"))?)
    }

    pub fn parse(text: Text) -> Result<Self> {
        let toml: DocumentMut = (text.content.parse())
            .with_context(|| format!("{} is not valid TOML", text.path.display()))?;
        Ok(Self { unedited: toml.to_string(), toml, text })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.toml.as_item(), |item, key| item.get(key))
    }

    /// The table at `keys`. A missing one is added at the end of the file, under `comment`.
    pub fn table(&mut self, keys: &[&str], comment: &str) -> Result<&mut dyn TableLike> {
        let lacks_header = |it: &Item| it.as_table().is_some_and(|it| it.is_implicit());
        if self.get(keys).is_none_or(lacks_header) {
            // Added as text, so that a comment at the end of the file stays in its own table.
            let comment: String = comment.lines().map(|line| format!("# {line}\n")).collect();
            let (old, header) = (self.toml.to_string(), keys.join("."));
            // That fails for a table that is written inline or with dotted keys.
            if let Ok(toml) = format!("{}\n\n{comment}[{header}]\n", old.trim_end()).parse() {
                self.toml = toml;
            }
        }
        let mut table: &mut dyn TableLike = self.toml.as_table_mut();
        for key in keys {
            let item = table.entry(key).or_insert(toml_edit::value(InlineTable::new()));
            table = (item.as_table_like_mut())
                .with_context(|| format!("{}: `{key}` is not a table", self.text.path.display()))?;
        }
        Ok(table)
    }

    /// Adds `entry` to a list under `[workspace]`, unless it is there.
    pub fn list_in_workspace(&mut self, list: &str, entry: &str) -> Result<()> {
        let workspace = self.table(&["workspace"], "")?;
        let list = workspace.entry(list).or_insert(toml_edit::value(Array::new()));
        let list = list.as_array_mut().context("a list under [workspace] is not an array")?;
        if !list.iter().any(|it| it.as_str() == Some(entry)) {
            push(list, entry);
        }
        Ok(())
    }

    /// Makes `name`, in the table at `keys`, the crate in `folder`. An entry that says so is left as
    /// it is, and one that says otherwise is an error. A new one also gets `settings`.
    pub fn require_path(
        &mut self,
        keys: &[&str],
        name: &str,
        folder: &Path,
        settings: &[(&str, Value)],
    ) -> Result<()> {
        let path = relative(self.text.path.parent().unwrap_or(folder), folder);
        if let Some(present) = self.get(keys).and_then(|table| table.get(name)) {
            let given = present.get("path").and_then(Item::as_str).map(Path::new);
            let is_same =
                given.is_some_and(|it| it == folder || normal(it) == normal(path.as_ref()));
            ensure!(
                is_same,
                "{} has another `{name}` under [{}]: remove it, or give it `path = {path:?}`",
                self.text.path.display(),
                keys.join(".")
            );
            return Ok(());
        }
        let entries = [("path", path.into())].into_iter().chain(settings.iter().cloned());
        self.table(keys, "")?.insert(name, toml_edit::value(InlineTable::from_iter(entries)));
        Ok(())
    }

    /// The file to write, if it is new or there was an edit.
    pub fn edited(mut self) -> Option<File> {
        let printed = self.toml.to_string();
        if printed != self.unedited {
            self.text.content = printed;
        }
        self.text.edited()
    }
}

/// Appends to an array. In one with a line for each entry, the new entry gets a line too.
fn push(list: &mut Array, entry: &str) {
    let prefix = list.iter().last().and_then(|last| last.decor().prefix()?.as_str());
    let Some((_, indent)) = prefix.and_then(|it| it.rsplit_once('\n')) else {
        return list.push(entry);
    };
    let indent = indent.to_owned();
    // What follows the last entry may be a comment on it, and must stay on its line.
    let mut after = String::new();
    if let Some(last) = list.iter_mut().last() {
        after += last.decor().suffix().and_then(|it| it.as_str()).unwrap_or_default();
        last.decor_mut().set_suffix("");
    }
    after += list.trailing().as_str().unwrap_or_default();
    list.push_formatted(
        Value::from(entry).decorated(format!("{}\n{indent}", after.trim_end()), ""),
    );
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

fn normal(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// The way from one folder to another, as a manifest spells it.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way.display().to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edit: impl FnOnce(&mut Manifest) -> Result<()>) -> String {
        let mut manifest = Manifest::parse(Text::new("/top/Cargo.toml", text)).unwrap();
        edit(&mut manifest).unwrap();
        manifest.toml.to_string()
    }

    #[test]
    fn a_comment_stays_with_its_entry() {
        for last in ["\"a\", # why", "\"a\" # why"] {
            let text = format!("[workspace]\nmembers = [\n  {last}\n]\n");
            assert_eq!(
                edited(&text, |it| it.list_in_workspace("members", "b")),
                "[workspace]\nmembers = [\n  \"a\", # why\n  \"b\",\n]\n"
            );
        }
    }

    #[test]
    fn a_table_is_found_however_it_is_written() {
        for text in [
            "",
            "[patch.crates-io.x]\npath = 'x'\n",
            "[patch]\ncrates-io.x.path = 'x'\n",
            "patch = { crates-io = { x = { path = 'x' } } }\n",
            "patch = { other = {} }\n",
        ] {
            let patch = |it: &mut Manifest| {
                it.require_path(&["patch", "crates-io"], "y", Path::new("/top/y"), &[])
            };
            let once = edited(text, patch);
            let toml: DocumentMut = once.parse().unwrap();
            assert_eq!(toml["patch"]["crates-io"]["y"]["path"].as_str(), Some("y"), "{once}");
            assert_eq!(once.contains("'x'"), text.contains("'x'"), "{once}");
            assert_eq!(edited(&once, patch), once);
        }
    }
}
