//! The output of deviceQuery and bandwidthTest, on the fake driver.

use tests::Machine;

/// Each number that is not a clock or a size of the fake's is the number of the attribute shown.
#[test]
fn device_query_has_the_sdks_labels_in_the_sdks_columns() {
    Machine::with_gpus("9.0x132")
        .run("deviceQuery")
        .exits(0)
        .prints(include_str!("device_query.txt"));
}

#[test]
fn device_query_never_guesses_at_an_unknown_capability() {
    let machine = Machine::with_gpus("99.9x7");
    let ended = machine
        .run("deviceQuery")
        .exits(0)
        .prints("(007) Multiprocessors, (unknown) CUDA Cores/MP: unknown\n");
    ended
        .prints("Peak f32 rate (GFLOP/s):                       unknown\n")
        .prints("Result = PASS");
    let device = &machine.run("deviceQuery --json").json()["devices"][0];
    assert!(device["cores"].is_null() && device["peak_f32_flops"].is_null());
    assert_eq!((&device["multiprocessors"], &device["max_grid_size"][2]), (&7.into(), &7.into()));
}

#[test]
fn device_query_lists_and_selects() {
    let machine = Machine::with_gpus("7.5x40,8.9x128").env("CUDA_VISIBLE_DEVICES", "3,1");
    let all = machine
        .run("deviceQuery")
        .exits(0)
        .prints("CUDA_VISIBLE_DEVICES=3,1")
        .prints("NumDevs = 2");
    all.prints("(GPU0) -> Fake \"1\" (GPU1) : Yes").prints("(GPU1) -> Fake \"0\" (GPU0) : No");

    let one = machine.run("deviceQuery --device=1").exits(0).prints("16384 CUDA Cores");
    assert!(!one.stdout.contains("Device 0"));

    let table = machine.run("deviceQuery --list").exits(0).stdout;
    let rows: Vec<Vec<&str>> =
        table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows.len(), 4, "{table}");
    assert_eq!(rows[1][..8], ["0", "Fake", "\"0\"", "7.5", "40", "1024", "10138", "3352"]);
}

#[test]
fn bandwidth_test_has_the_sdks_table_and_rows() {
    let machine = Machine::with_gpus("9.0x132,9.0x132");
    let range = "bandwidthTest --quick --mode=range --start=4000 --end=8000001 --increment=7996000";
    machine.run(&format!("{range} --htod")).exits(0).prints(
        " Range Mode\n\n Host to Device Bandwidth, 1 Device(s)\n PINNED Memory Transfers\n   \
         Transfer Size (Bytes)\tBandwidth(GB/s)\n   4000\t\t\t\t0.0\n   8000000\t\t\t4.0\n\nResult = PASS",
    );
    for (flags, row) in [
        (
            "--dtoh --memory=pageable",
            "D2H-Paged, Bandwidth = 4.0 GB/s, Time = 0.00200 s, Size = 8000000 bytes, NumDevsUsed = 1",
        ),
        ("--htod --wc", "H2D-Pinned-WriteCombined, Bandwidth = 4.0 GB/s"),
        (
            "--dtod --device=all",
            "D2D, Bandwidth = 16.0 GB/s, Time = 0.00050 s, Size = 8000000 bytes, NumDevsUsed = 2",
        ),
    ] {
        machine
            .run(&format!("{range} --csv {flags}"))
            .exits(0)
            .prints(&format!("\nbandwidthTest-{row}"));
    }
}

#[test]
fn bandwidth_test_notices_one_lost_byte() {
    let machine = Machine::with_gpus("9.0x132").env("FAKE_CORRUPT", "1");
    for direction in ["htod", "dtoh", "dtod"] {
        machine
            .run(&format!("bandwidthTest --quick --{direction}"))
            .exits(1)
            .complains("copy[999999] is 255");
    }
}
