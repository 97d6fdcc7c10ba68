//! Has a crate's build script compile its kernels, before whatever else it does.

use super::host::Host;
use crate::project::{Project, Text};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use toml_edit::Item;

pub const FUNCTION: &str = include_str!("templates/build_kernels.rs.txt");

const CALL: &str = "build_kernels();";

/// The script of a crate that has none yet.
pub fn missing(folder: &Path) -> Text {
    Text::new(folder.join("build.rs"), "")
}

pub fn extend(project: &mut Project, host: &mut Host) -> Result<()> {
    let setting = project.manifest(&host.folder)?.get(&["package", "build"]);
    ensure!(
        setting.and_then(Item::as_bool) != Some(false),
        "{} has `build = false`, and kernels are compiled by a build script: remove that line",
        host.name
    );
    let (script, path) = (&host.script.content, host.script.path.display());
    ensure!(
        !script.contains("fn build_kernels"),
        "{path} has a function `build_kernels` of its own: rename it"
    );
    let script = if script.is_empty() {
        format!("//! Builds the kernels.\n\nfn main() {{\n    {CALL}\n}}\n")
    } else {
        if !script.contains("rerun-if-") {
            project.notes.push(format!(
                "{path} used to run after any change, and now runs when the kernels change.\n\
                 Have it print `cargo::rerun-if-changed=PATH` for each file that it reads."
            ));
        }
        call_first(script).with_context(|| {
            format!(
                "cannot tell where `main` starts in {path}: make `{CALL}` its first statement, and \
                 run this again"
            )
        })?
    };
    host.script.content = format!("{}\n\n{}", script.trim_end(), host.fill(FUNCTION));
    Ok(())
}

/// The script with the call at the start of `main`, if there is just one `main` and it is plain.
fn call_first(script: &str) -> Option<String> {
    if script.contains(CALL) {
        return Some(script.into());
    }
    let starts_line =
        |&at: &usize| matches!(script[..at].rsplit('\n').next().unwrap_or_default(), "" | "pub ");
    let mut mains = script.match_indices("fn main(").map(|(at, _)| at).filter(starts_line);
    let main = mains.next().filter(|_| mains.next().is_none())?;
    let (head, body) = script.split_at(main + script[main..].find('{')? + 1);
    let is_plain = !head[main..].contains('/') && !body.trim_start().starts_with("#![");
    let gap = if body.starts_with('\n') { "" } else { "\n" };
    is_plain.then(|| format!("{head}\n    {CALL}{gap}{body}"))
}

#[cfg(test)]
mod tests {
    use super::call_first;

    #[test]
    fn the_call_goes_first_in_the_one_main() {
        assert_eq!(
            call_first("// fn main() {}\nfn main() -> Result<()> {\n    own()\n}\n").unwrap(),
            "// fn main() {}\nfn main() -> Result<()> {\n    build_kernels();\n    own()\n}\n"
        );
        assert_eq!(call_first("fn main() {}").unwrap(), "fn main() {\n    build_kernels();\n}");
        for unclear in [
            "include!(\"other.rs\");",
            "#[cfg(unix)]\nfn main() {}\n#[cfg(windows)]\nfn main() {}",
            "fn main() // {\n{}",
            "fn main() { #![allow(unused)] }",
        ] {
            assert_eq!(call_first(unclear), None, "{unclear}");
        }
    }
}
