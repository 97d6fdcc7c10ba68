//! How the samples with several steps choose among them, and what they report.

use tests::{Machine, passes};

#[test]
fn the_cpu_is_raced_at_two_sizes_or_at_the_one_given() {
    let report = passes_as_json("matrixMul --compare-cpu");
    assert_eq!(names(&report), ["cpu 20x30x40", "gpu 20x30x40", "cpu 70x52x132", "gpu 70x52x132"]);
    assert!(report.get("break_even").is_some());
    let report = passes_as_json("matrixMul --compare-cpu --precision=double -hA=301 -wA=61 -wB=70");
    assert_eq!(names(&report), ["cpu 301x61x70", "gpu 301x61x70"]);
}

fn passes_as_json(line: &str) -> serde_json::Value {
    Machine::bare().run(&format!("{line} --quick --json")).exits(0).json()
}

fn names(report: &serde_json::Value) -> Vec<&str> {
    report["metrics"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn one_histogram_can_be_chosen() {
    let report = passes_as_json("histogram --bins=64");
    assert_eq!(names(&report), ["64-bin performance", "64-bin time"]);
}

#[test]
fn the_sort_can_be_quiet() {
    assert!(!passes("radixSortThrust -n=99 -quiet").stdout.contains("Sorting"));
}

#[test]
fn the_sdks_kernel_numbers_choose_the_nearest_step() {
    for (name, steps) in [
        ("bf16", &["pipelined", "staged", "simple"][..]),
        ("dmma", &["pipelined", "pipelined", "staged", "simple"]),
    ] {
        for (number, step) in steps.iter().enumerate() {
            passes(&format!("{name}TensorCoreGemm --quick --size=8 -kernel={number}"))
                .prints(&format!("Kernel: {step}"));
        }
    }
}

#[test]
fn the_library_step_reports_as_the_others_do() {
    let report = |sample| passes(&format!("{sample} --quick --size=9 --kernel=library"));
    report("matrixMul").prints("Kernel: library\n").prints("WorkgroupSize= 128 threads/block");
    report("cudaTensorCoreGemm").prints("Kernel: library\nTime: ");
}

#[test]
fn a_deep_product_is_checked_as_timed_and_then_exactly() {
    for (line, kernel) in [
        ("matrixMul -hA=1 -wB=1 -wA=200000 --kernel=naive", "naive"),
        ("bf16TensorCoreGemm --m=1 --n=1 --k=20001 --kernel=simple", "simple_bf16"),
    ] {
        let line = format!("{line} --quick");
        passes(&line).prints("also of an exact second product");
        let spoiling = Machine::bare().env("CUDA_SAMPLES_EMULATOR_SPOIL", kernel);
        let ended = spoiling.run(&line).exits(1).complains("wrong value");
        assert!(!ended.stderr.contains("on exact inputs"), "{ended:?}");
    }
    Machine::bare().run("matrixMul -hA=1 -wB=1 -wA=140000 --compare-cpu --quick").exits(0);
}

#[test]
fn what_a_device_cannot_run_is_named() {
    let why = "the hopper step needs a GPU of compute capability 9.0";
    passes("bf16TensorCoreGemm --size=9 --quick --kernel=all").prints(&format!("Skipped: {why}"));
    Machine::bare().run("cudaTensorCoreGemm --quick --kernel=hopper").exits(2).complains(why);
    Machine::with_gpus("7.5x40").run("cudaTensorCoreGemm").exits(2).complains("capability 8.0");
    Machine::with_gpus("8.6x40")
        .run("cudaTensorCoreGemm --quick --kernel=all")
        .prints("Skipped: pipelined-256 needs 147456 bytes of shared memory");
}

#[test]
fn the_default_reduction_is_the_tuned_one_whatever_the_other_flags() {
    for flag in ["--threads=128", "--maxblocks=3", "--cpufinal", "--cputhresh=9"] {
        let report =
            Machine::bare().run(&format!("reduction {flag} --quick --json")).exits(0).json();
        assert_eq!(report["kernel"], "tuned", "{flag}");
    }
}
