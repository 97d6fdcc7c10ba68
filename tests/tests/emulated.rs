//! The emulator against results from a GPU, and what it finds in kernels that are wrong.

use std::{fs, process::Command};
use tests::{Ended, Machine, passes, root, sanitized};

/// The counts are those that an H200 gave.
#[test]
fn pi_counts_what_a_gpu_counts_at_any_block_size() {
    for (variant, precision, hits) in [
        ("P", "single", 2_356_639),
        ("P", "double", 2_355_589),
        ("Q", "single", 2_356_224),
        ("Q", "double", 2_356_224),
    ] {
        for (method, threads) in [("", 32), ("Inline", 1024)] {
            let flags = format!("--precision={precision} --block-size={threads} --sims=3000001");
            let report = Machine::bare()
                .run(&format!("MC_EstimatePi{method}{variant} {flags} --quick --json"))
                .exits(0)
                .json();
            assert_eq!(report["hits"], hits, "{method}{variant} {precision}");
        }
        passes(&format!("MC_EstimatePi{variant} --precision={precision} --sims=1"));
    }
}

#[test]
fn the_seed_changes_the_points() {
    let hits = |seed| {
        sanitized(&format!("MC_EstimatePi --quick --json --seed={seed}")).exits(0).json()["hits"]
            .clone()
    };
    assert_eq!(hits(1), hits(1));
    assert_ne!(hits(1), hits(2));
}

#[test]
fn the_toolchains_features_work() {
    passes("selftest")
        .prints("\n100%s %d%n é 2.50 from thread 3\n")
        .prints(&format!("\n{:->300}\n", "end"));
}

#[test]
fn code_can_choose_among_several_devices() {
    let machine = Machine::bare().env("CUDA_SAMPLES_EMULATOR_DEVICES", "3");
    machine.run("selftest --device=cpu:1").exits(0).prints("devices from code: ok");
}

#[test]
fn every_instruction_gives_what_a_gpu_gave() {
    let printed = "nvcc: [  -42] [text  ] [+2.500] [0x10000000000] [z] [1.000000e-07] 100%\n";
    Machine::bare().run("conformance --device=cpu").exits(0).prints(printed);
    let hopper = Machine::bare().env("CUDA_SAMPLES_EMULATOR_CARD", "sm_90");
    hopper.run("conformance --sanitize").exits(0).prints("1428 exact");
}

/// `file:line` of the line whose comment starts with `marker` and names the fault.
fn marked(marker: &str, fault: &str) -> String {
    let file = "tests/selftest/kernels/src/faults.rs";
    let source = fs::read_to_string(root().join(file)).unwrap();
    let names_it = |line: &str| {
        line.split_once(marker).is_some_and(|(_, list)| list.split(", ").any(|it| it == fault))
    };
    format!("at {file}:{} (PTX line ", source.lines().position(names_it).unwrap() + 1)
}

#[test]
fn planted_faults_are_reported_at_their_lines() {
    const ALWAYS: bool = true;
    for (fault, is_always_found, what, thread, detail) in [
        (
            "off-by-one",
            ALWAYS,
            "an out-of-bounds write of 4 bytes",
            63,
            "offset 252 of device allocation #1 (252 bytes)",
        ),
        ("shared-overrun", ALWAYS, "an out-of-bounds write", 63, "offset 256 of shared variable"),
        (
            "use-after-free",
            ALWAYS,
            "a use after free",
            0,
            "offset 0 of device allocation #3 (256 bytes), which has been freed",
        ),
        ("dangling-box", ALWAYS, "a use after free", 0, "heap allocation"),
        ("misaligned", ALWAYS, "a misaligned read", 0, "offset 2 of device allocation #1"),
        ("host-pointer", ALWAYS, "an out-of-bounds read", 0, "is in no allocation"),
        (
            "divergent-barrier",
            ALWAYS,
            "a barrier in a divergent branch",
            0,
            "thread (16, 0, 0) waits",
        ),
        ("deadlock", ALWAYS, "a barrier that can never complete", 0, "thread (1, 0, 0) waits"),
        ("endless-recursion", ALWAYS, "a stack overflow", 0, "calls deep"),
        ("assertion", ALWAYS, "a panic or a failed assertion", 5, "tid() != 5 (left: 5, right: 5)"),
        ("index", ALWAYS, "a trap", 63, "an index out of bounds"),
        (
            "missing-second-barrier",
            !ALWAYS,
            "a race in shared memory",
            32,
            "thread (31, 0, 0) wrote it",
        ),
        ("missing-barrier", !ALWAYS, "a race in shared memory", 0, "thread (1, 0, 0) wrote it"),
        ("uninitialised", !ALWAYS, "an uninitialised read", 0, "offset 0 of device allocation #2"),
        (
            "uninitialised-shared",
            !ALWAYS,
            "an uninitialised read",
            32,
            "offset 128 of shared variable",
        ),
        (
            "skipped-barrier",
            !ALWAYS,
            "a barrier in a divergent branch",
            0,
            "48 of the block's 64 threads exited",
        ),
    ] {
        let line = format!("selftest --device=cpu --fail={fault}");
        let plain = Machine::bare().run(&line).exits(is_always_found.into());
        let ended = if is_always_found { plain } else { sanitized(&line).exits(1) };
        let ended = ended.complains(&format!("the emulator found {what}")).complains(detail);
        let ended = ended
            .complains(&marked("// fault: ", fault))
            .complains(&format!("`, block (0, 0, 0), thread ({thread}, 0, 0)"));
        if ["missing-barrier", "divergent-barrier"].contains(&fault) {
            ended.complains(&marked("// the other side of ", fault));
        }
    }
}

#[test]
fn an_instruction_that_the_emulator_lacks_is_named_with_its_line() {
    let line =
        tests::ptx::module("selftest").lines().position(|line| line == "\tret;").unwrap() + 1;
    sanitized("selftest --fail=ptx")
        .exits(1)
        .complains(&format!("PTX line {line}: the emulator cannot run `nonsense`"));
}

#[test]
fn an_endless_kernel_ends_at_the_time_limit_or_at_ctrl_c_and_says_where_it_was() {
    let (line, place) = ("selftest --device=cpu --fail=forever", marked("// fault: ", "forever"));
    let limited = |seconds| Machine::bare().env("CUDA_SAMPLES_EMULATOR_TIME_LIMIT", seconds);
    let ended = limited("0.2").run(line).exits(1).complains("CUDA_ERROR_LAUNCH_TIMEOUT");
    ended.complains("time limit of 200ms").complains(&format!("32 thread(s) running {place}"));
    limited("soon").run(line).exits(1).complains("expected a number of seconds");

    let mut interrupted = Command::new("timeout");
    interrupted.args(["--foreground", "--signal=INT", "--kill-after=20", "8"]);
    let sample = Machine::bare().command(line);
    interrupted.arg(sample.get_program()).args(sample.get_args());
    let ended = Ended::of(Machine::bare().prepare(&mut interrupted)).exits(124);
    ended.complains("kernel `forever` has run for").complains(&place);
}
