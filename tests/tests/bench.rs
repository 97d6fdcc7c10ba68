//! The benchmark, as far as it goes without a GPU.

use std::fs;
use tests::{Ended, Machine, root};

fn bench(machine: &Machine, flags: &str, out: &std::path::Path) -> Ended {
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
