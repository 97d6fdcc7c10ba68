//! `run-all --mpi`.

use crate::{LAUNCHERS, machine, run};
use serde_json::json;
use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};
use tests::{Machine, profile_dir, root};

/// Gives a machine a `run-all`, whose samples are real ones or else these scripts.
pub fn with_archive(machine: Machine, samples: &[(&str, Option<&str>)]) -> Machine {
    let machine = machine
        .file("samples.txt", &String::from_iter(samples.iter().map(|it| format!("{}\n", it.0))));
    fs::create_dir_all(machine.path("bin/linux/release")).unwrap();
    // Another program copies and writes them: one that this process had open could not be run while it forks.
    let mut install = std::process::Command::new("cp");
    assert!(
        install
            .arg(profile_dir().join("run-all"))
            .arg(machine.path("run-all"))
            .status()
            .unwrap()
            .success()
    );
    for (name, script) in samples {
        let (place, draft) =
            (machine.path(&format!("bin/linux/release/{name}")), machine.path("draft"));
        let Some(script) = script else {
            symlink(root().join("bin/linux/release").join(name), place).unwrap();
            continue;
        };
        fs::write(&draft, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(std::process::Command::new("cp").arg(draft).arg(place).status().unwrap().success());
    }
    machine
}

#[test]
fn every_device_gets_a_row_with_mpi() {
    let samples = ["deviceQuery", "vectorAdd", "simpleP2P"].map(|name| (name, None));
    let machine = with_archive(machine().env("CUDA_SAMPLES_EMULATOR_DEVICES", "2"), &samples);
    let line = format!("{} --mpi --quick --device=cpu --json", machine.path("run-all").display());
    for launcher in LAUNCHERS {
        for (ranks, expected) in [
            (1, json!([[0, 0], [0, 1]])),
            (2, json!([[0, 0], [1, 1]])),
            (3, json!([[0, 0], [1, 1], [2, 0]])),
        ] {
            let report = run(&machine, launcher, &vec![&*line; ranks]).exits(0).json();
            let rows = report["devices"].as_array().unwrap();
            assert_eq!(
                json!(Vec::from_iter(
                    rows.iter().map(|row| [&row["rank"], &row["device"]["index"]])
                )),
                expected
            );
            assert!(
                rows.iter()
                    .all(|row| [&row["passed"], &row["waived"], &row["failed"]] == [2, 1, 0]),
                "{report}"
            );
        }
    }
}

#[test]
fn ranks_must_agree_on_the_samples_with_mpi() {
    let machine = with_archive(machine(), &["deviceQuery", "vectorAdd"].map(|name| (name, None)));
    let line = |name| format!("{} --mpi --device=cpu {name}", machine.path("run-all").display());
    for (name, complaint) in
        [("deviceQuery", "different samples"), ("absent", "there is no sample")]
    {
        let ended = run(&machine, LAUNCHERS[1], &[&line("vectorAdd"), &line(name)]).exits(1);
        assert_eq!(ended.complains(complaint).stdout, "Result = FAIL\n");
    }
}

#[test]
fn the_table_marks_a_failed_gpu_a_slow_one_and_a_machine_without_any_with_mpi() {
    let bandwidth = r#"env | grep -q -E '^(OMPI_COMM|PMI_|PMIX_)' && exit 1
        case $1 in
            --device=1) echo '{"result": "FAIL", "error": "a byte was lost"}'; exit 1;;
            --device=2) rate=39;;
            --device=4) rate=10;;
            *) rate=50;;
        esac
        echo '{"result": "PASS", "metrics": [{"name": "H2D-Pinned", "value": '$rate'}]}'"#;
    // The last is another model, so it is not compared with them.
    let devices = [0, 1, 2, 3, 4].map(|index| json!({ "index": index, "uuid": index.to_string(), "name": if index < 4 { "H" } else { "T" } }));
    let query = format!(
        r#"[ "$BROKEN" ] && echo '{{"result": "FAIL", "error": "the driver found no device"}}' && exit 1; echo '{}'"#,
        json!({ "result": "PASS", "device": { "kind": "gpu" }, "devices": devices })
    );
    let machine = with_archive(
        machine(),
        &[("deviceQuery", Some(&query)), ("bandwidthTest", Some(bandwidth))],
    );
    let line = format!("{} --mpi bandwidthTest", machine.path("run-all").display());
    for launcher in LAUNCHERS {
        let ended = run(&machine, launcher, &[&line, &line, &format!("BROKEN=1 {line}")]).exits(1);
        let verdicts = ended
            .stdout
            .lines()
            .take_while(|it| !it.is_empty())
            .filter_map(|it| it.split(' ').next_back());
        assert_eq!(
            Vec::from_iter(verdicts),
            ["Result", "PASS", "FAIL", "SLOW", "PASS", "PASS", "FAIL"],
            "{ended:?}"
        );
        ended
            .prints("GPU 1 of rank 1: bandwidthTest failed: a byte was lost")
            .prints("GPU 2 of rank 0: H2D GB/s is 39.0, and the median is 50.0")
            .prints("rank 2: deviceQuery failed: the driver found no device")
            .prints("3 passed, 1 slow, 2 failed");
    }
}
