//! `cargo xtask new`. `tests/projects.sh` does more, with every sample, and takes longer.

use std::{fs, process::Command};
use tests::{Ended, Machine, root, xtask};

#[test]
fn a_project_that_stands_alone_builds_cold_and_passes() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join("mon café/premier projet");
    Ended::of(xtask().args(["new", "myProject", "--out"]).arg(&folder)).exits(0);
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    assert!(
        !manifest.contains("../") && !manifest.contains(root().to_str().unwrap()),
        "{manifest}"
    );
    assert!(folder.join("rust-toolchain.toml").exists());
    assert!(
        fs::read_to_string(folder.join("kernels/src/lib.rs"))
            .unwrap()
            .contains("reverse_and_scale")
    );

    let machine = Machine::bare();
    let cargo = |line: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(line.split(' '))
            .current_dir(&folder)
            .env("CARGO_TARGET_DIR", folder.join("target"));
        Ended::of(machine.prepare(&mut cargo))
    };
    let ended = cargo("run --release --locked")
        .exits(0)
        .prints("myProject Starting")
        .prints("Result = PASS");
    assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
    cargo("test --release --locked").exits(0).prints("passes_on_the_emulator ... ok");
}

#[test]
fn nothing_outside_the_checkout_advises_what_only_the_checkout_has() {
    let top = tempfile::tempdir().unwrap();
    // Between them they bring every helper along.
    for sample in ["simpleAssert", "inlinePTX", "BlackScholes", "SobelFilter", "scan"] {
        let new = ["new", "mine", "--from", sample, "--out"];
        Ended::of(xtask().args(new).arg(top.path().join(sample))).exits(0);
    }
    let mut grep = Command::new("grep");
    grep.args([
        "-rnE",
        "cargo xtask [^u]|--debug|--arch|bin/ptx|docs/[a-z-]+[.]md",
        "--exclude=Cargo.lock",
    ]);
    grep.args([top.path(), &root().join("xtask/src/dist_readme.md")]);
    Ended::of(&mut grep).exits(1); // no line matches
}

#[test]
fn what_is_refused_touches_nothing() {
    let top = tempfile::tempdir().unwrap();
    let new =
        |name: &str, flags: &[&str]| Ended::of(xtask().args(["new", name]).args(flags)).exits(1);
    let out = top.path().join("out").display().to_string();
    for name in ["", "1st", "my project", "../up", "/abs", "a//b", "café", "build", "lab/.hidden"]
    {
        new(name, &[]).complains("not a usable name");
        new(name, &["--out", &out]).complains("not a usable name");
    }
    for name in ["matrixMul", "lab1/MATRIXMUL", "vector_add", "MC_EstimatePiP", "sdk", "xtask"] {
        new(name, &[]).complains("is taken");
    }
    new("mine", &["--from", "matrixMull", "--out", &out]).complains("the nearest is matrixMul");
    new("mine", &["--out", "kernels/mine"]).complains("among the samples' own sources");
    assert_eq!(top.path().read_dir().unwrap().count(), 0);

    fs::write(&out, "precious").unwrap();
    for taken in [&out, top.path().to_str().unwrap()] {
        new("mine", &["--out", taken]).complains("is not an empty folder");
    }
    new("mine", &["--out", &format!("{out}/below")]).complains("cannot write");
    assert_eq!(fs::read_to_string(&out).unwrap(), "precious");
    assert_eq!(top.path().read_dir().unwrap().count(), 1);
}
