//! `test`: everything that CI checks.

use crate::{
    build::{self, Settings},
    docs,
    process::{self, cargo},
    rust_src,
    workspace::Workspace,
};
use anyhow::{Result, ensure};
use diagnosis::toolkit;
use std::{path::Path, process::Command};
use toolchain_probe::LINT_VARIABLE;

const MESA: &str = "/usr/share/glvnd/egl_vendor.d/50_mesa.json";

pub fn run(workspace: &Workspace) -> Result<()> {
    rust_src::ensure()?;
    docs::samples_page(workspace, true)?;
    process::run(cargo().args(["fmt", "--all", "--check"]))?;
    // These files belong to no package. They are compiled as part of `cuda_std`, or of a fuzz case.
    let mut rustfmt = Command::new("rustfmt");
    rustfmt.args(["--check", "--edition=2024"]).current_dir(&workspace.root);
    rustfmt.args(["shared", "device", "host"].map(|name| format!("tests/fuzz/prelude/{name}.rs")));
    let device = "common/toolchain/rustc_codegen_nvvm/device";
    process::run(
        rustfmt
            .args(["mod", "io", "atomics", "float_methods"].map(|it| format!("{device}/{it}.rs"))),
    )?;

    // The release profile throughout, so that the three steps share their dependencies' builds.
    // Clippy reaches the kernels twice: here for the host, and in the build scripts for the GPU.
    let everything = ["--workspace", "--release", "--locked"];
    process::run(cargo().env(LINT_VARIABLE, "1").arg("clippy").args(everything).args([
        "--all-targets",
        "--",
        "-Dwarnings",
    ]))?;

    // The end-to-end tests run what is in bin/.
    let samples = workspace.ours();
    build::samples(workspace, &samples, Settings::default())?.require_all()?;
    let tools = ["selftest", "mistakes", "conformance", "bench", "shapes", "runner"];
    // Alone, the tools would ask for other features, and so have every helper compiled again.
    let names = Vec::from_iter(samples.iter().map(|it| &*it.name).chain(tools));
    let built = build::packages(workspace, &names, Settings::default())?;
    for program in ["selftest", "mistakes", "conformance", "compare", "shapes", "run-all"] {
        ensure!(built.contains_key(program), "did not build: {program}");
    }

    // Each is what some tests need, whether it is here, and a word in their names.
    let has = |program| process::find(program).is_some();
    let needs = [
        ("Xvfb and xdotool", has("Xvfb") && has("xdotool"), "under_xvfb"),
        ("Mesa's EGL", Path::new(MESA).exists(), "with_mesa"),
        (
            "mpirun.openmpi and mpirun.mpich",
            has("mpirun.openmpi") && has("mpirun.mpich"),
            "with_mpi",
        ),
        ("NVRTC", toolkit::NVRTC.open(toolkit::newest_cuda(None, None)).is_ok(), "with_nvrtc"),
    ];
    let mut test = cargo();
    test.arg("test").args(everything).args(["--no-fail-fast", "--"]);
    let missing = needs.iter().filter(|(_, is_here, _)| !is_here);
    test.args(missing.clone().flat_map(|(.., word)| ["--skip", word]));
    process::run(test.args(has("ptxas").then_some("--include-ignored")))?;
    missing.for_each(|(need, ..)| eprintln!("note: the tests that need {need} were skipped"));
    if !has("ptxas") {
        eprintln!(
            "note: `ptxas` is not on the PATH, so the tests that assemble the PTX were skipped"
        );
    }
    Ok(())
}
