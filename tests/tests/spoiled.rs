//! Every sample's check can fail: each kernel of each module has its result spoiled in turn.

use image::{ColorType, DynamicImage};
use std::{collections::BTreeSet, fs, path::Path};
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

/// The emulator cannot run these, so they go to the fake driver, whose launches write nothing.
const HOPPER_TYPES: [&str; 3] = ["f16", "bf16", "f64"];

/// selftest's kernels that give the host nothing to check: one only takes time, two are only read as
/// PTX, and one prints for `emulated.rs` to read.
const WITHOUT_A_RESULT: [&str; 4] = ["linger", "not_read_only", "each_ordering", "greet"];

/// The flags of the runs that, between them, launch all of a sample's kernels. `pictures` is a
/// folder to put inputs in.
fn runs(sample: &str, pictures: &Path) -> Vec<String> {
    let each = |common: &str, choices: &[&str]| {
        choices.iter().map(|choice| format!("{common} {choice}")).collect()
    };
    match sample {
        // These two would choose among their kernels by a race.
        "matrixMul" => each(
            "--kernel=all",
            &[
                "--size=40",
                "--size=41",
                "--size=40 --precision=double",
                "--size=41 --precision=double",
            ],
        ),
        _ if sample.ends_with("TensorCoreGemm") => vec!["--kernel=all --size=41".into()],
        "reduction" => each("--kernel=all", &["--type=int", "--type=float", "--type=double"]),
        "radixSortThrust" => {
            each("--n=1500", &["--kernel=all", "--keysonly", "--float", "--float --keysonly"])
        }
        "scan" | "histogram" | "transpose" => each("", &["", "--kernel=all"]),
        "threadFenceReduction" => each("", &["", "--multipass"]),
        "sortingNetworks" => each("", &["", "--network=odd-even"]),
        "nbody" | "Mandelbrot" => each("", &["", "--fp64"]),
        _ if sample.starts_with("MC_") => each("", &["", "--precision=double"]),
        "SobelFilter" => each("", &["--mode=0", "--mode=1", "--mode=2"]),
        "FDTD3d" => (1..=10).map(|radius| format!("--radius={radius} --timesteps=1")).collect(),
        "bilateralFilter" => {
            let input = |color: ColorType| {
                let path = pictures.join(format!("{color:?}.png"));
                DynamicImage::new(9, 7, color).brighten(100).save(&path).unwrap();
                format!("--input={}", path.display())
            };
            [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8].map(input).into()
        }
        _ => vec![String::new()],
    }
}

/// Exit code 1 is not enough: a fault or a bad flag gives that too.
fn has_failed_a_check(ended: &Ended) -> bool {
    ended.code == Some(1)
        && !ended.stderr.contains("CUDA_ERROR")
        && FAILED_CHECKS.iter().any(|words| ended.stderr.contains(words))
}

#[test]
fn a_wrong_result_of_any_kernel_fails_a_check() {
    let pictures = tempfile::TempDir::new().unwrap();
    let (mut tried, mut problems) = (BTreeSet::new(), Vec::new());
    for sample in built("linux/release").into_iter().chain(["selftest".into()]) {
        for flags in runs(&sample, pictures.path()) {
            let line = format!("{sample} {flags} --quick --device=cpu");
            let run = |variable, value: &str| Machine::bare().env(variable, value).run(&line);
            let trace = run("CUDA_SAMPLES_EMULATOR_TRACE", "1").exits(0).stderr;
            let launches =
                trace.lines().filter_map(|it| it.strip_prefix("launch: ")?.split(' ').next());
            let launches = launches.filter(|it| !WITHOUT_A_RESULT.contains(it));
            for kernel in launches.filter(|it| tried.insert((sample.clone(), it.to_string()))) {
                let ended = run(SPOIL, kernel);
                if !has_failed_a_check(&ended) {
                    problems.push(format!("{SPOIL}={kernel} {line}\n{}", ended.stderr));
                }
            }
        }
    }
    let mut tried: BTreeSet<String> = tried.into_iter().map(|(_, kernel)| kernel).collect();
    tried.extend(WITHOUT_A_RESULT.map(String::from));

    for element in HOPPER_TYPES {
        let line = format!("cudaTensorCoreGemm --kernel=hopper --type={element} --quick");
        let ended = Machine::with_gpus("9.0x132").run(&line);
        if !has_failed_a_check(&ended) {
            problems.push(format!("{line}\n{}", ended.stderr));
        }
        tried.insert(format!("hopper_{element}"));
    }

    // These kernels have no right result, and `emulated.rs` sees that each one's fault is caught.
    let planted = fs::read_to_string(root().join("kernels/selftest/src/faults.rs")).unwrap();
    for module in built("ptx").iter().filter_map(|name| name.strip_suffix("_kernels.ptx")) {
        let text = ptx::module(module);
        let kernels = text
            .lines()
            .filter_map(|line| line.strip_prefix(".visible .entry ")?.split('(').next());
        let is_planted =
            |kernel| module == "selftest" && planted.contains(&format!("fn {kernel}("));
        let missed: Vec<&str> =
            kernels.filter(|&it| !tried.contains(it) && !is_planted(it)).collect();
        if !missed.is_empty() {
            problems.push(format!("{module}: nothing ran {missed:?}"));
        }
    }
    assert!(problems.is_empty(), "no check failed for:\n{}", problems.join("\n"));
}

#[test]
fn a_run_that_spoils_nothing_is_an_error() {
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
