//! Writes a `#[test]` for each sample, and for each case under `[package.metadata.sample.tests]`.

use serde_json::Value;
use std::{env, fs, path::Path, process::Command};

const KEYS: [&str; 6] =
    ["passes", "refused", "every-kernel", "waived-on", "waived-without", "waived-at-once"];

fn main() {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap());
    let output = cargo.args(["metadata", "--format-version=1", "--no-deps"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let samples = Path::new(text(&metadata["workspace_root"])).join("samples");

    let (mut modules, mut runs, mut needs) = (String::new(), Vec::new(), Vec::new());
    for package in items(&metadata["packages"]) {
        let manifest = Path::new(text(&package["manifest_path"]));
        if manifest.starts_with(&samples) {
            // The category's folder, so that a new sample is noticed too.
            println!("cargo::rerun-if-changed={}", manifest.ancestors().nth(2).unwrap().display());
            let (name, sample) = (text(&package["name"]), &package["metadata"]["sample"]);
            let need = |key, has_checked| Some((name, sample["tests"][key].as_str()?, has_checked));
            needs.extend(need("waived-without", true).or(need("waived-at-once", false)));
            modules +=
                &format!("mod {} {{\n{}}}\n", identifier(name), tests(name, sample, &mut runs));
        }
    }
    let code = format!(
        "{modules}const EVERY_KERNEL: &[&str] = &{runs:?};\nconst WAIVED: &[(&str, &str, bool)] = &{needs:?};\n"
    );
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("cases.rs"), code).unwrap();
}

/// One sample's tests. The command lines that launch all its kernels are added to `runs`.
fn tests(name: &str, sample: &Value, runs: &mut Vec<String>) -> String {
    let table = &sample["tests"];
    for key in table.as_object().into_iter().flat_map(|it| it.keys()) {
        assert!(KEYS.contains(&&**key), "{name} has tests under `{key}`: use one of {KEYS:?}");
    }
    let programs: Vec<&str> =
        [name].into_iter().chain(items(&sample["aliases"]).map(text)).collect();
    let mut code = String::new();
    let mut test = |title: String, call: String| {
        code += &format!("#[test] fn {}() {{ crate::{call} }}\n", identifier(&title));
    };

    for &program in &programs {
        let own = if program == name { "" } else { program };
        test(format!("{own} with no flags"), format!("with_no_flags({program:?})"));
        test(format!("{own} under the sanitizer"), format!("passes({program:?}, &[])"));
        let flags = items(&table["every-kernel"]).map(text);
        let mut lines: Vec<String> = flags.map(|flags| format!("{program} {flags}")).collect();
        lines.extend(lines.is_empty().then(|| program.into()));
        test(format!("{own} fails on a wrong result"), format!("spoiled::fails(&{lines:?})"));
        let waived: Vec<&str> = items(&table["waived-on"]).map(text).collect();
        test(format!("{own} on other cards"), format!("on_other_cards(&{lines:?}, &{waived:?})"));
        runs.extend(lines);
    }
    for kind in ["passes", "refused"] {
        for (number, case) in (1..).zip(items(&table[kind])) {
            let parts =
                if case.is_array() { items(case).map(text).collect() } else { vec![text(case)] };
            let (&flags, texts) = parts.split_first().expect("a case starts with its flags");
            let names_an_alias = programs.iter().any(|it| flags.split(' ').next() == Some(it));
            let line = if names_an_alias { flags.into() } else { format!("{name} {flags}") };
            test(format!("{kind} {number} {flags}"), format!("{kind}({line:?}, &{texts:?})"));
        }
    }
    code
}

fn identifier(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}
