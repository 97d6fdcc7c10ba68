//! Reads the PTX that the build made.

use crate::{built, root};
use std::{fs, path::PathBuf};

/// Every module.
pub fn modules() -> Vec<PathBuf> {
    built("ptx").iter().map(|name| root().join("bin/ptx").join(name)).collect()
}

/// The module of the kernel crate in `kernels/<name>`.
pub fn module(name: &str) -> String {
    fs::read_to_string(root().join(format!("bin/ptx/{name}_kernels.ptx")))
        .expect("run `cargo xtask test`")
}

/// The GPU generation that a module is for, such as `sm_75`.
pub fn target(module: &str) -> &str {
    module.lines().find_map(|line| line.strip_prefix(".target ")).expect("a target")
}

/// The text of one kernel.
#[track_caller]
pub fn kernel<'a>(module: &'a str, name: &str) -> &'a str {
    let start =
        module.find(&format!(".entry {name}(")).unwrap_or_else(|| panic!("no kernel {name}"));
    module[start..].split("\n}\n").next().unwrap()
}

/// How many lines have `opcode`.
pub fn count(text: &str, opcode: &str) -> usize {
    text.lines().filter(|line| !line.trim().starts_with("//") && line.contains(opcode)).count()
}
