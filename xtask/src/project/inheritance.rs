//! Replaces `workspace = true` in a helper's manifest with what it stands for, so that the copy means
//! the same in any workspace.

use super::manifest::relative;
use anyhow::{Context, Result};
use std::path::Path;
use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

/// `folder` is the helper's, relative to the manifest that has the table `workspace`.
pub fn resolve(manifest: &mut DocumentMut, folder: &Path, workspace: &Item) -> Result<()> {
    let shared = |table: &str, key: &str| {
        let value = workspace.get(table).and_then(|it| it.get(key)?.clone().into_value().ok());
        let value = value.with_context(|| format!("[workspace.{table}] has no `{key}`"))?;
        anyhow::Ok(value.decorated(" ", ""))
    };
    for (key, item) in inheriting(manifest.get_mut("package")) {
        *item = Item::Value(shared("package", &key)?);
    }
    if let Some(lints) = manifest.get_mut("lints").filter(|it| inherits(it)) {
        let tools = workspace.get("lints").and_then(Item::as_table_like);
        let lints = lints.as_table_like_mut().context("`lints` is not a table")?;
        lints.clear();
        for (tool, _) in tools.into_iter().flat_map(TableLike::iter) {
            lints.insert(tool, Item::Value(shared("lints", tool)?));
        }
    }

    let resolve_tables = |parent: &mut Item| {
        for table in ["dependencies", "build-dependencies", "dev-dependencies"] {
            let table = parent.as_table_like_mut().and_then(|it| it.get_mut(table));
            for (name, item) in inheriting(table) {
                *item = Item::Value(dependency(item, shared("dependencies", &name)?, folder));
            }
        }
        anyhow::Ok(())
    };
    resolve_tables(manifest.as_item_mut())?;
    let targets = manifest.get_mut("target").and_then(Item::as_table_like_mut);
    targets.into_iter().flat_map(|it| it.iter_mut()).try_for_each(|(_, it)| resolve_tables(it))
}

fn inherits(item: &Item) -> bool {
    item.get("workspace").and_then(Item::as_bool) == Some(true)
}

/// The entries of a table that inherit. Each key is made ready for a plain value.
fn inheriting(table: Option<&mut Item>) -> impl Iterator<Item = (String, &mut Item)> {
    let entries = table.and_then(Item::as_table_like_mut).into_iter().flat_map(|it| it.iter_mut());
    entries.filter(|(_, item)| inherits(item)).map(|(mut key, item)| {
        key.leaf_decor_mut().set_suffix(" ");
        (key.get().to_owned(), item)
    })
}

/// The workspace's entry, with the helper's `own` additions.
fn dependency(own: &Item, shared: Value, folder: &Path) -> Value {
    let mut merged = match shared {
        Value::InlineTable(table) => table,
        version => InlineTable::from_iter([("version", version)]),
    };
    if let Some(path) = merged.get("path").and_then(Value::as_str) {
        merged.insert("path", relative(folder, Path::new(path)).into());
    }
    let additions = own.as_table_like().into_iter().flat_map(TableLike::iter);
    for (key, value) in additions.filter_map(|(key, item)| Some((key, item.as_value()?))) {
        match (merged.get_mut(key), value) {
            (Some(Value::Array(features)), Value::Array(more)) => features.extend(more.clone()),
            _ => drop(merged.insert(key, value.clone())),
        }
    }
    merged.remove("workspace");
    merged.fmt();
    merged.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_to_inherit() {
        let workspace: DocumentMut = r#"
            package.edition = "2024"
            lints.rust = { missing_docs = "warn" }
            [dependencies]
            a = { path = "kernels/a" }
            b = { version = "1", features = ["x"] }
            c = "2"
        "#
        .parse()
        .unwrap();
        let mut manifest: DocumentMut = r#"[package]
edition.workspace = true
[lints]
workspace = true
[dependencies]
a.workspace = true
b = { workspace = true, features = ["y"], optional = true }
[target.'cfg(unix)'.dependencies]
c.workspace = true
"#
        .parse()
        .unwrap();
        resolve(&mut manifest, Path::new("common/it"), workspace.as_item()).unwrap();
        let expected = r#"[package]
edition = "2024"
[lints]
rust = { missing_docs = "warn" }
[dependencies]
a = { path = "../../kernels/a" }
b = { version = "1", features = ["x","y"], optional = true }
[target.'cfg(unix)'.dependencies]
c = { version = "2" }
"#;
        assert_eq!(manifest.to_string().replace(' ', ""), expected.replace(' ', ""));
    }
}
