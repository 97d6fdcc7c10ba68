//! Every sample's check can fail: the emulator corrupts the result of each of its kernels in turn.

use image::{ColorType, DynamicImage};
use std::{collections::BTreeSet, fs};
use tempfile::TempDir;
use tests::{Ended, Machine, built, ptx, root};

const SPOIL: &str = "CUDA_SAMPLES_EMULATOR_SPOIL";

/// What `sdk::check` says of a wrong result, and what the samples that check for themselves say.
const FAILED_CHECKS: &[&str] = &[
    "wrong value(s)",
    ", expected ",
    "may be off by",
    "out of order",
    "does not have the input's records",
    "the kernel did not fail",
];

/// selftest's kernels that give the host nothing to check: one only takes time, two are only read as
/// PTX, and one prints for `emulated.rs` to read.
const WITHOUT_A_RESULT: [&str; 4] = ["linger", "not_read_only", "each_ordering", "greet"];

/// Runs a line in a folder with a small picture of each colour type, such as `Rgb8.png`.
pub fn run(line: &str, variable: &str, value: &str) -> Ended {
    let folder = TempDir::new().unwrap();
    for color in [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8] {
        let path = folder.path().join(format!("{color:?}.png"));
        DynamicImage::new(9, 7, color).brighten(100).save(path).unwrap();
    }
    let (machine, line) = crate::on_its_card(line);
    let machine = machine.env(variable, value);
    Ended::of(machine.command(&format!("{line} --quick --device=cpu")).current_dir(&folder))
}

fn launched_by(line: &str) -> Vec<String> {
    let trace = crate::has_passed(line, run(line, "CUDA_SAMPLES_EMULATOR_TRACE", "1")).stderr;
    let launches = trace.lines().filter_map(|it| it.strip_prefix("launch: ")?.split(' ').next());
    launches.map(String::from).collect()
}

/// Exit code 1 is not enough: a fault or a bad flag gives that too.
fn has_failed_a_check(ended: &Ended) -> bool {
    ended.code == Some(1)
        && !ended.stderr.contains("CUDA_ERROR")
        && FAILED_CHECKS.iter().any(|words| ended.stderr.contains(words))
}

/// A wrong result of any kernel that one of the `lines` launches fails a check.
pub fn fails(lines: &[&str]) {
    let mut tried = BTreeSet::from(WITHOUT_A_RESULT.map(String::from));
    for line in lines {
        for kernel in launched_by(line).into_iter().filter(|kernel| tried.insert(kernel.clone())) {
            let ended = run(line, SPOIL, &kernel);
            assert!(has_failed_a_check(&ended), "{SPOIL}={kernel} {line}\n{}", ended.stderr);
        }
    }
}

#[test]
fn selftest_fails_on_a_wrong_result() {
    fails(&["selftest"]);
}

#[test]
fn no_kernel_is_left_out() {
    let lines = crate::EVERY_KERNEL.iter().chain(&["selftest"]);
    let mut tried: BTreeSet<String> = lines.flat_map(|line| launched_by(line)).collect();
    tried.extend(WITHOUT_A_RESULT.map(String::from));

    // These kernels have no right result, nor have those of `mistakes`. Other tests see that each is caught.
    let planted = fs::read_to_string(root().join("tests/selftest/kernels/src/faults.rs")).unwrap();
    let modules = built("ptx");
    let modules = modules.iter().filter_map(|name| name.strip_suffix("_kernels.ptx"));
    // `tests/properties` launches each kernel of the primitives, and compares every bit of its result.
    // Those of `shapes` are the benchmark's own checks. `tests/tests/mpi/` spoils simpleMPI's.
    let elsewhere = [
        "mistakes",
        "newer_mistakes",
        "hopper_mistakes",
        "properties",
        "primitives",
        "gemm",
        "gemm_tensor",
        "gemm_hopper",
        "fft",
        "shapes",
        "simple_mpi",
    ];
    for module in modules.filter(|module| !elsewhere.contains(module)) {
        let text = ptx::module(module);
        let kernels = text
            .lines()
            .filter_map(|line| line.strip_prefix(".visible .entry ")?.split('(').next());
        let is_planted =
            |kernel| module == "selftest" && planted.contains(&format!("fn {kernel}("));
        let missed: Vec<&str> =
            kernels.filter(|&it| !tried.contains(it) && !is_planted(it)).collect();
        assert!(missed.is_empty(), "{module}: no run under `every-kernel` launches {missed:?}");
    }
}

#[test]
fn a_run_that_corrupts_nothing_is_an_error() {
    for (machine, kernel, line, message) in [
        (
            Machine::bare(),
            "vectorAdd",
            "vectorAdd",
            "no kernel `vectorAdd` was launched, only `vector_add`",
        ),
        (Machine::bare(), "copy", "bandwidthTest --quick", "no kernel was launched"),
        (Machine::with_gpus("9.0x132"), "copy", "bandwidthTest --quick", "only the emulator can"),
    ] {
        let ended = machine.env(SPOIL, kernel).run(line).complains(&format!("{SPOIL}: {message}"));
        assert!(!has_failed_a_check(&ended.exits(1)));
    }
}
