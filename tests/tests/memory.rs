//! A default size shrinks to fit any card and host, and a size that the user gave is refused.

use tests::{Ended, Machine, built};

const REDUCED: &str = "note: the default size is reduced";

/// It needs 64 MB on the device and 96 MB on the host, and passes on the fake driver.
const COPY: &str = "bandwidthTest --mode=range --start=32e6 --end=32e6 --increment=1 --htod";

fn with_available(machine: Machine, kibibytes: u64) -> Machine {
    machine.file("proc/meminfo", &format!("MemFree: 1 kB\nMemAvailable: {kibibytes} kB\n"))
}

fn card() -> Machine {
    with_available(Machine::with_gpus("8.6x28"), 1 << 24)
}

/// Runs a line under one of `prlimit`'s limits.
fn limited(limit: &str, machine: &Machine, line: &str) -> Ended {
    // Each of the emulator's threads takes address space, so the real machine must not set their number.
    // A test's machine may, so its variables go on last.
    Ended::of(machine.prepare(machine.limited(limit, line).env("RAYON_NUM_THREADS", "2")))
}

/// The fake's launches do nothing, so it shows that the buffers fit. The emulator then shows that a
/// reduced size gives the right result.
#[test]
fn every_default_fits_a_small_card() {
    let small_card = Machine::with_gpus("8.6x28").env("FAKE_MEMORY", "2097152");
    // Those samples map several pieces of 2 MiB, however few elements they have.
    let small_host = |sample: &str| {
        let maps_pieces = ["memMapIPCDrv", "vectorAddMMAP"].contains(&sample);
        with_available(Machine::bare(), if maps_pieces { 24 << 10 } else { 2048 })
    };
    let (mut faults, mut reduced) = (Vec::new(), 0);
    for sample in built("linux/release") {
        let on_card = small_card.run(&sample);
        // "no such function" would mean that the fake stopped it short of its allocations.
        let signs = ["too large", "OUT_OF_MEMORY", "no such function"];
        if signs.iter().any(|sign| on_card.stderr.contains(sign)) {
            faults.push(format!("{sample}: {}", on_card.stderr));
        } else if on_card.stderr.contains(REDUCED) {
            reduced += 1;
            let emulated = small_host(&sample).run(&format!("{sample} --device=cpu"));
            // Some are waived there, once they have checked what kernels they can.
            let is_right = emulated.code == Some(0)
                || emulated.stdout.contains("The kernel's result is right")
                || emulated.code == Some(2) && emulated.stderr.contains("needs a GPU");
            faults.extend((!is_right).then(|| format!("{sample}: {emulated:?}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(reduced > 0);
}

#[test]
fn only_a_default_shrinks() {
    let machine = card().env("FAKE_MEMORY", "32000000");
    let ended = machine.run("bandwidthTest --htod --json").exits(0);
    assert_eq!(ended.json()["transfers"][0]["bytes"], 8_000_000);
    ended.complains("reduced from 32000000 to 8000000 to fit the free device memory");
    machine.run(COPY).exits(1).complains(
        "--end: too large: needs 64000000 bytes of device memory, and 32000000 are free",
    );
    assert_eq!(card().run("bandwidthTest --htod").exits(0).stderr, "");
}

#[test]
fn only_the_flags_that_were_given_are_blamed() {
    let machine = with_available(Machine::bare(), 1024);
    machine.run("transpose -dimX=1001 --device=cpu").exits(0).complains(REDUCED).prints(": 1001x");
    machine.run("transpose -DIMY=1e9").exits(1).complains("error: --dimY: too large");
    machine.run("transpose -dimX=1e3 -dimY=1e3").exits(1).complains("--dimX and --dimY: too large");

    let full = card().env("FAKE_MEMORY", "1").run("bandwidthTest").exits(1);
    assert!(!full.complains("the default size is too large").stderr.contains("--"));
}

#[test]
fn an_integrated_gpu_shares_what_the_host_has_available() {
    let jetson = |kibibytes| {
        let machine = Machine::with_gpus("8.7x16").env("FAKE_INTEGRATED", "1");
        with_available(machine.env("FAKE_FREE", "4096"), kibibytes)
    };
    assert_eq!(jetson(1 << 22).run("bandwidthTest --htod").exits(0).stderr, "");
    // Either part would fit alone.
    jetson(100_000)
        .run(COPY)
        .exits(1)
        .complains("needs 160000000 bytes of host and device memory, and 102400000 are free");
    jetson(100_000).run("bandwidthTest --htod").exits(0).complains(REDUCED);
    with_available(card(), 100_000).run(COPY).exits(0);
}

#[test]
fn an_integrated_gpu_has_no_peak_bandwidth() {
    let jetson = Machine::with_gpus("8.7x16").env("FAKE_INTEGRATED", "1");
    let text = jetson.run("deviceQuery").exits(0).prints("sharing Host Memory:            Yes");
    text.prints("Peak memory bandwidth (GB/s):                  unknown\n");
    jetson.run("deviceQuery --list").exits(0).prints("  unknown  GPU-");
    assert!(
        jetson.run("deviceQuery --json").json()["devices"][0]["peak_bytes_per_second"].is_null()
    );
}

#[test]
fn the_tightest_cgroup_above_the_process_counts() {
    let refuses = |machine: Machine| {
        machine.run(COPY).exits(1).complains("and 90000000 are free under the limit of this job's");
        machine.run("bandwidthTest --htod").exits(0).complains(REDUCED);
    };
    let v2 = |job: &str| {
        card()
            .file("proc/self/cgroup", &format!("0::/slurm/{job}/step_0\n"))
            .file("sys/fs/cgroup/slurm/memory.max", "8000000000\n")
            .file("sys/fs/cgroup/slurm/job_7/memory.max", "100000000\n")
            .file("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 10000000\nfile 80000000\n")
            .file("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n")
    };
    refuses(v2("job_7"));
    v2("job_8").run(COPY).exits(0);

    // The second is Docker's: it mounts the container's own group, but names the host's path.
    for group in ["memory/slurm/job_7", "memory"] {
        refuses(
            card()
                .file("proc/self/cgroup", "5:cpu,cpuacct:/\n4:memory:/slurm/job_7/step_0\n0::/\n")
                .file(&format!("sys/fs/cgroup/{group}/memory.limit_in_bytes"), "100000000\n")
                .file(&format!("sys/fs/cgroup/{group}/memory.stat"), "rss 0\ntotal_rss 10000000\n"),
        );
    }
}

#[test]
fn the_address_space_and_data_limits_count() {
    for (limit, command) in [("--as", "ulimit -v"), ("--data", "ulimit -d")] {
        let run = |bytes: u32, line| limited(&format!("{limit}={bytes}"), &Machine::bare(), line);
        let ended = run(1 << 30, "reduction --n=3e8 --json").exits(1);
        assert_eq!(ended.json()["result"], "FAIL");
        ended.complains("--n: too large").complains(command);
        run(100 << 20, "reduction").exits(0).complains(REDUCED);
    }
}

#[test]
fn many_cores_do_not_use_up_the_address_space() {
    let run = |threads| {
        let machine = Machine::bare().env("RAYON_NUM_THREADS", threads);
        limited("--as=1073741824", &machine, "vectorAdd --n=1e6")
    };
    run("128").exits(0);
    let ended = run("1000").exits(1).complains("Ask for fewer with RAYON_NUM_THREADS");
    assert!(!ended.stderr.contains("panicked"), "{ended:?}");
}

#[test]
fn a_sample_that_cannot_start_its_own_threads_says_so_in_one_line() {
    let machine = card().env("RAYON_NUM_THREADS", "1000");
    for line in ["nbody --cpu --quick", "matrixMul --compare-cpu --quick"] {
        let ended = limited("--as=1073741824", &machine, line).exits(1).prints("Result = FAIL");
        let ended = ended.complains("error: cannot start the host's threads");
        assert_eq!(ended.stderr.lines().count(), 1, "{ended:?}");
    }
}

#[test]
fn a_driver_that_cannot_reserve_its_addresses_is_explained() {
    let machine = card().env("FAKE_FAIL", "cuInit=2");
    limited("--as=1073741824", &machine, "template").exits(1).complains("ulimit -v unlimited");
}

#[test]
fn a_device_allocation_that_fails_all_the_same_is_explained() {
    // Another process has taken the memory since the driver was asked.
    let machine = card().env("FAKE_MEMORY", "1000").env("FAKE_FREE", "1000000000");
    machine.run("vectorAdd").exits(1).complains("OUT_OF_MEMORY").complains("too large");
}

#[test]
fn a_host_allocation_that_fails_all_the_same_is_reported() {
    for backtrace in ["0", "1"] {
        let machine = card().env("RUST_BACKTRACE", backtrace);
        let run =
            |flags| limited("--as=1073741824", &machine, &format!("examples/demanding {flags}"));
        run("--allocate=2000000000").exits(1).complains("too large").prints("Result = FAIL");
        let report = run("--allocate=2000000000 --json").exits(1).json();
        assert_eq!(report["error"], "too large: the host ran out of memory");
        assert_eq!(run("--abort").code, None);
    }
}
