//! The samples that use several GPUs, on several emulated ones. `mistakes.rs` has the driver's rules for peers.

use serde_json::{Value, json};
use tests::Machine;

const LINES: [&str; 13] = [
    "topologyQuery",
    "simpleP2P",
    "streamOrderedAllocationP2P",
    "p2pBandwidthLatencyTest --p2p_read",
    "p2pBandwidthLatencyTest --p2p_read --sm_copy",
    "conjugateGradientMultiDeviceCG",
    "conjugateGradientMultiDeviceCG --n=5",
    "MonteCarloMultiGPU",
    "MonteCarloMultiGPU --method=threaded --scaling=strong",
    "nbody --numdevices=COUNT",
    "nbody --numdevices=COUNT --hostmem --numbodies=5",
    "bandwidthTest --concurrent",
    "bandwidthTest --concurrent --bidirectional --memory=pageable",
];

fn machine(count: usize, peers: &str) -> Machine {
    Machine::bare()
        .env("CUDA_SAMPLES_EMULATOR_DEVICES", &count.to_string())
        .env("CUDA_SAMPLES_EMULATOR_PEERS", peers)
}

#[track_caller]
fn report(machine: &Machine, line: &str) -> Value {
    machine.run(&format!("{line} --quick --sanitize --json")).exits(0).json()
}

fn metric(report: &Value, name: &str) -> f64 {
    report["metrics"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["value"]
        .as_f64()
        .unwrap()
}

#[test]
fn they_pass_on_two_three_and_eight_devices() {
    for (count, peers, seed) in
        [(2, "", ""), (3, "1+2", "1"), (8, "", "2"), (8, "0+1+2+3,4+5+6+7", "")]
    {
        for line in LINES {
            report(
                &machine(count, peers).env("CUDA_SAMPLES_EMULATOR_SEED", seed),
                &line.replace("COUNT", &count.to_string()),
            );
        }
    }
}

#[test]
fn without_peer_access_only_those_about_it_are_waived() {
    for line in LINES {
        let ended =
            machine(2, "none").run(&format!("{} --quick --sanitize", line.replace("COUNT", "2")));
        if line.ends_with("P2P") {
            ended.exits(2).complains("no two of these can")
        } else {
            ended.exits(0)
        };
    }
    machine(3, "1+2").run("simpleP2P --quick --sanitize").exits(0).prints("Copy from GPU1 to GPU2");
    for wrong in ["0+0", "0+16", "0-1", "0+1,"] {
        machine(2, wrong)
            .run("topologyQuery --device=cpu")
            .exits(1)
            .complains("groups such as `0+1,2+3`");
    }
}

#[test]
fn the_matrices_have_the_sdks_layout_and_are_in_the_report() {
    let machine = machine(3, "0+2");
    let text = machine.run("p2pBandwidthLatencyTest --quick --device=cpu").exits(0).prints(
        "P2P Connectivity Matrix\n     D\\D     0     1     2\n     0\t     1     0     1\n     1\t     0     1     0\n",
    );
    text.prints("Device=1 CANNOT Access Peer Device=2")
        .prints("Unidirectional P2P=Enabled Bandwidth (P2P Writes) Matrix (GB/s)\n   D\\D     0      1      2 \n     0 ")
        .prints("P2P=Disabled Latency Matrix (us)\n   GPU     0      1      2 \n")
        .prints("\n\n   CPU     0      1      2 \n");

    let report = report(&machine, "p2pBandwidthLatencyTest --p2p_read");
    assert_eq!(
        report["connectivity"],
        json!([[true, false, true], [false, true, false], [true, false, true]])
    );
    for (key, count) in [("bandwidth_gigabytes_per_second", 5), ("latency_microseconds", 6)] {
        let matrices = report[key].as_object().unwrap().values();
        let cells = matrices
            .flat_map(|it| serde_json::from_value::<[[f64; 3]; 3]>(it.clone()).unwrap())
            .flatten();
        assert_eq!(cells.filter(|&value| value > 0.0).count(), count * 9, "{key}");
    }
}

#[test]
fn a_link_has_a_direction() {
    // On the fake driver a device reaches only those after it, and a link's attributes are their own numbers.
    let machine = Machine::with_gpus("9.0x132,9.0x132");
    let ended = machine.run("topologyQuery").exits(0);
    ended.prints("GPU0 <-> GPU1:\n  * Access Supported: yes\n  * Atomic Supported: yes\n  * Perf Rank: 1\n")
        .prints("GPU1 <-> GPU0:\n  * Access Supported: no\nGPU0 <-> CPU:");
}

#[test]
fn a_copy_that_loses_a_byte_fails() {
    let machine = Machine::with_gpus("9.0x132,9.0x132").env("FAKE_CORRUPT", "1");
    for (line, what) in
        [("simpleP2P", "the copy has"), ("bandwidthTest --concurrent --bidirectional", "copy has")]
    {
        machine
            .run(&format!("{line} --quick"))
            .exits(1)
            .complains(&format!("{what} 1 wrong value"));
    }
    let spoiling = self::machine(2, "").env("CUDA_SAMPLES_EMULATOR_SPOIL", "copy");
    spoiling
        .run("p2pBandwidthLatencyTest --quick --sm_copy")
        .exits(1)
        .complains("the copy from device 0 to device 0");
}

#[test]
fn the_answers_do_not_depend_on_the_number_of_devices() {
    for (line, name) in [
        ("MonteCarloMultiGPU --scaling=strong", "l1_error"),
        ("nbody --numdevices=COUNT", "energy_drift"),
    ] {
        let [one, three] = [1, 3].map(|count| {
            metric(&report(&machine(count, ""), &line.replace("COUNT", &count.to_string())), name)
        });
        assert!(one == three && one > 0.0, "{line}: {one} and {three}");
    }
}

#[test]
fn a_solver_gathers_columns_from_every_device() {
    // An arrow: the first row and column are full, so each share needs the first, and that needs them all.
    let entries = String::from_iter((2..=9).map(|row| format!("{row} 1 1\n{row} {row} 4\n")));
    let text =
        format!("%%MatrixMarket matrix coordinate real symmetric\n9 9 17\n1 1 10\n{entries}");
    let machine = machine(3, "0+1").file("a.mtx", &text);
    let (input, output) = (machine.path("a.mtx"), machine.path("x.txt"));
    report(
        &machine,
        &format!(
            "conjugateGradientMultiDeviceCG --input={} --output={}",
            input.display(),
            output.display()
        ),
    );
    let x = Vec::from_iter(
        std::fs::read_to_string(output).unwrap().lines().map(|it| it.parse::<f64>().unwrap()),
    );
    let expected = [-0.125].into_iter().chain([0.28125; 8]);
    assert!(
        x.len() == 9 && x.iter().zip(expected).all(|(x, expected)| (x - expected).abs() < 1e-5),
        "{x:?}"
    );
}

#[test]
fn devices_that_are_loaded_together_each_have_a_rate() {
    let report = report(&machine(3, ""), "bandwidthTest --concurrent --bidirectional --htod");
    let transfers = report["transfers"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(transfers.iter().map(|it| &it["kind"])),
        ["H2D-Pinned", "Bidirectional-Pinned"]
    );
    for transfer in transfers {
        let each: [f64; 3] = serde_json::from_value(transfer["each_device"].clone()).unwrap();
        let total = transfer["gigabytes_per_second"].as_f64().unwrap();
        assert!(
            each.iter().all(|&rate| rate > 0.0)
                && (each.iter().sum::<f64>() / total - 1.0).abs() < 1e-9
        );
    }
}
