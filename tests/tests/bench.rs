//! The benchmark, as far as it goes without a GPU.

use serde_json::Value;
use std::{collections::BTreeSet, fs, path::Path};
use tests::{Ended, Machine, root};

fn bench(machine: &Machine, flags: &str, out: &Path) -> Ended {
    let mut command = machine.command("compare --samples");
    command.arg(root().join("bin/linux/release")).arg("--out").arg(out);
    Ended::of(command.args(flags.split_whitespace()))
}

#[test]
fn it_drives_a_sample_and_writes_what_it_measured() {
    let out = tempfile::tempdir().unwrap();
    bench(&Machine::bare(), "--emulator -- --dtod", out.path())
        .exits(0)
        .prints("bandwidthTest --dtod");
    let file = out.path().join("bench.json");
    let report: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let [row] = &report["rows"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(row["rate"].as_f64().unwrap() > 0.0 && row["peer"].is_null(), "{row}");
    assert_eq!((&row["unit"], &row["memory_bytes"]), (&"GB/s".into(), &64_000_000.into()));

    let docs = root().join("docs");
    Ended::of(Machine::bare().command("compare --publish").arg(file).arg("--docs").arg(docs))
        .exits(1)
        .complains("it was measured without the peers");
}

#[test]
fn a_wrong_result_or_no_gpu_gives_no_figures() {
    let out = tempfile::tempdir().unwrap();
    let corrupting = Machine::with_gpus("9.0x132").env("FAKE_CORRUPT", "1").env("PATH", "");
    bench(&corrupting, "-- --dtod", out.path()).exits(1).complains("failed its check");
    bench(&Machine::bare(), "", out.path()).exits(1).complains("--emulator runs on");
    bench(&Machine::bare(), "nothing", out.path()).exits(1).complains("no row's command contains");
    assert!(!out.path().join("bench.json").exists());
}

#[test]
fn a_step_that_the_device_cannot_run_is_no_failure() {
    let out = tempfile::tempdir().unwrap();
    bench(&Machine::bare(), "--emulator -- --kernel=hopper", out.path())
        .exits(0)
        .complains("cannot run `flashAttention --kernel=hopper");
}

/// The report of a run on the emulator's tiny shapes.
fn shapes(flags: &str) -> (Ended, Value) {
    let out = tempfile::tempdir().unwrap();
    let flags = format!("--emulator --rounds 1 --shapes {flags}");
    let ended = bench(&Machine::bare(), &flags, out.path()).exits(0);
    (ended, serde_json::from_slice(&fs::read(out.path().join("bench.json")).unwrap()).unwrap())
}

fn each<'a>(spread: &'a Value, key: &str) -> Vec<&'a Value> {
    spread["shapes"].as_array().unwrap().iter().map(|shape| &shape[key]).collect()
}

#[test]
fn a_seed_draws_every_class_of_every_work() {
    let (ended, report) = shapes("8 --seed 5");
    ended.prints("bf16 GEMM, 8 shapes of seed 5: checked");
    let spreads = report["spreads"].as_array().unwrap();
    let classes = |it| BTreeSet::from_iter(each(it, "class").into_iter().map(Value::as_str)).len();
    assert_eq!(Vec::from_iter(spreads.iter().map(classes)), [6, 6, 6, 8, 2, 2, 2, 5, 2]);
    for ours in spreads.iter().flat_map(|spread| each(spread, "ours")) {
        assert!(ours["seconds"].as_f64() > Some(0.0) && ours["memory_bytes"].as_u64() > Some(0));
    }

    for (seed, is_same) in [(5, true), (6, false)] {
        let (_, again) = shapes(&format!("8 --seed {seed} scan"));
        assert_eq!(each(&again["spreads"][0], "case") == each(&spreads[5], "case"), is_same);
    }
    let out = tempfile::tempdir().unwrap();
    bench(&Machine::bare(), "--shapes 1 nothing", out.path()).exits(1).complains("they are f32");
    bench(&Machine::bare(), "--every-kernel", out.path()).exits(1).complains("--shapes");
}

#[test]
fn every_kernel_is_timed_once_beside_the_rules_choice() {
    let (ended, report) = shapes("3 --every-kernel bf16");
    ended.prints("; the fastest: ").prints("the rule's choice over the fastest kernel");
    let deep = report["spreads"][0]["shapes"][2]["kernels"].as_array().unwrap();
    let plan =
        |it: &serde_json::Value| format!("{} {} {}", it["kernel"], it["sharing"], it["swaps"]);
    let plans = BTreeSet::from_iter(deep.iter().map(plan));
    assert_eq!(plans.len(), deep.len());
    for part in ["OnTensorCores<bf16", "Splits(", "true", "false"] {
        assert!(plans.iter().any(|plan| plan.contains(part)), "no {part} in {plans:?}");
    }
}

#[test]
fn each_check_notices_a_spoiled_kernel() {
    let requests = tempfile::NamedTempFile::new().unwrap();
    for case in [
        "gemm f32 8 8 900",
        "gemm bf16 41 73 90",
        "gemm f64 33 20 64",
        "sort u32 100 keys random",
        "sort u64 100 pairs skewed",
        "sort u32 8000 pairs random",
        "reduce u64 5000",
        "scan u32 100",
        "select u64 100",
        "fft 1 256 3",
        "fft 32 64 1",
    ] {
        fs::write(&requests, format!("{case}\n1\ncheck\n")).unwrap();
        let run = |variable, value: &str| {
            let machine = Machine::bare().env(variable, value);
            Ended::of(machine.command("shapes").stdin(requests.reopen().unwrap()))
        };
        let trace =
            run("CUDA_SAMPLES_EMULATOR_TRACE", "1").exits(0).prints("bench: checked").stderr;
        let kernels =
            BTreeSet::from_iter(trace.split(' ').filter(|it| it.starts_with("primitive_")));
        assert!(!kernels.is_empty(), "{trace}");
        for kernel in kernels {
            run("CUDA_SAMPLES_EMULATOR_SPOIL", kernel).exits(1).complains("wrong result");
        }
    }
}

#[test]
fn publishing_adds_a_strip_and_a_line_for_each_work() {
    let docs = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(docs.path().join(name)).unwrap();
    let publish = |report: &Value| {
        let file = docs.path().join("bench.json");
        fs::write(&file, report.to_string()).unwrap();
        let mut command = Machine::bare().command("compare --publish");
        Ended::of(command.arg(file).arg("--docs").arg(docs.path()))
    };
    fs::copy(root().join("docs/performance.md"), docs.path().join("performance.md")).unwrap();
    let rows = fs::read(root().join("docs/performance.json")).unwrap();
    let mut rows: Value = serde_json::from_slice(&rows).unwrap();
    rows.as_object_mut().unwrap().remove("spreads");
    publish(&rows).exits(0);
    assert!(!read("performance.svg").contains("<circle"));

    // Each run has one work, and keeps the one before.
    for work in ["scan", "reduce"] {
        let (_, mut report) = shapes(&format!("2 {work}"));
        for key in ["device", "driver", "toolkit"] {
            report[key] = rows[key].clone();
        }
        publish(&report).exits(1).complains("it was measured without the peers");
        let shapes = report["spreads"][0]["shapes"].as_array_mut().unwrap();
        for (shape, ratio) in shapes.iter_mut().zip([0.5, 8.0]) {
            shape["peer"] = shape["ours"].clone();
            shape["peer"]["seconds"] = (ratio * shape["ours"]["seconds"].as_f64().unwrap()).into();
        }
        publish(&report).exits(0);
    }
    publish(&rows).exits(0);
    for work in ["scan", "reduce"] {
        let line =
            format!("| {work} | CUB | 2, 1 | 2.000 (1.00) | 0.500 (0.90, **missed**) | `{work} u");
        assert!(read("performance.md").contains(&line), "{}", read("performance.md"));
    }
    assert_eq!(read("performance.svg").matches("<circle").count(), 4);
}
