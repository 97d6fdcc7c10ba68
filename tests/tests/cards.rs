//! Old cards, old drivers and cards that drive a display, on the fake driver.

use std::fs;
use tempfile::NamedTempFile;
use tests::{Ended, Machine, built, manifests_with, ptx};
use toolchain_probe::Arch;

/// Loads a module that is nothing but this header.
fn load(machine: &Machine, version: &str, target: &str, more: &str) -> Ended {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, format!(".version {version}\n.target {target}\n{more}\n")).unwrap();
    Ended::of(machine.command("examples/demanding --load").arg(file.path()))
}

/// The manifests of the samples that say that they need a driver for CUDA 12.
fn needing_cuda_12() -> String {
    manifests_with("a driver for CUDA 12.")
}

fn driver(version: &str) -> Machine {
    Machine::with_gpus("9.0x132").env("FAKE_VERSION", version)
}

#[test]
fn a_card_older_than_any_target_is_told_so() {
    for card in ["3.7x13", "5.2x16", "5.3x1"] {
        let ended = Machine::with_gpus(card).run("vectorAdd").exits(1);
        assert!(!ended.complains("too old").complains("--device=cpu").stderr.contains("Rebuild"));
    }
}

#[test]
fn the_target_that_is_advised_is_accepted_and_runs_on_the_card() {
    for card in "6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.8 8.9 9.0 10.0 10.3 11.0 12.1".split(' ') {
        let machine = Machine::with_gpus(&format!("{card}x8"));
        let refusal = load(&machine, "6.3", "sm_120a", "").exits(1).prints("can load: false");
        let advice = refusal.stderr.split("CUDA_SAMPLES_ARCH=").nth(1).unwrap();
        let arch: Arch = advice.split(' ').next().unwrap().parse().unwrap();
        load(&machine, "6.3", &arch.to_string(), "").exits(0).prints("can load: true");
    }
    Machine::with_gpus("6.1x15").run("vectorAdd").exits(1).complains("ARCH=sm_61");
}

#[test]
fn ptx_that_is_newer_than_the_driver_waives() {
    let ended = load(&driver("11080"), "8.0", "sm_90a", "").exits(2).prints("can load: false");
    ended.complains("needs a driver for CUDA 12.0 or later, and the one here is for CUDA 11.8");
    load(&driver("12000"), "8.0", "sm_90a", "").exits(0);
}

#[test]
fn what_an_old_driver_lacks_waives_with_the_version_needed() {
    let no_graphs = |version| driver(version).without_function("cuGraphInstantiateWithFlags");
    for ended in [
        no_graphs("11020").run("simpleCudaGraphs --quick").complains("cuGraphInstantiateWithFlags"),
        driver("11000").run("streamOrderedAllocation --quick").complains("memory pools"),
    ] {
        ended.exits(2).prints("Result = WAIVED").complains("needs a driver for CUDA 11.4 or later");
    }
    // A driver that should have the function is broken, which must not look green.
    no_graphs("12040").run("simpleCudaGraphs --quick").exits(1).complains("no such function");
}

/// `cust_raw` binds CUDA 11.4, so any other function is reached through `cuGetProcAddress`, of which
/// the fake refuses the newer ones. A sample that needs a later driver says so in its manifest, and is waived.
#[test]
fn the_oldest_driver_that_we_state_serves_every_sample() {
    assert_eq!(cust::sys::CUDA_VERSION, 11_040);
    let (newer, needing_more) = (needing_cuda_12(), manifests_with("waived-at-once"));
    for path in ptx::modules() {
        let module = fs::read_to_string(&path).unwrap();
        let version = module.lines().find_map(|line| line.strip_prefix(".version ")).unwrap();
        let is_newer = newer.contains(&format!("\n{} = ", path.file_stem().unwrap().display()));
        if ptx::target(&module) != "sm_90a" && !is_newer {
            load(&driver("11040"), version, ptx::target(&module), "").exits(0);
        }
    }
    for sample in built("linux/release") {
        let ended = driver("11040").run(&format!("{sample} --quick"));
        if newer.contains(&format!("name = \"{sample}\"")) {
            ended.exits(2).complains("needs a driver for CUDA 12.");
            continue;
        }
        if needing_more.contains(&format!("name = \"{sample}\"")) {
            let reasons = ["cuBLAS needs a newer driver", "no MPI library was found"];
            let ended = ended.exits(2);
            assert!(reasons.iter().any(|it| ended.stderr.contains(it)), "{sample}: {ended:?}");
            continue;
        }
        assert!(
            ended.code != Some(2) && !ended.stderr.contains("failed with"),
            "{sample}: {ended:?}"
        );
    }
}

#[test]
fn only_the_watchdog_cuts_work_up() {
    // This card peaks at 14.2e12 flops in f32, so a launch gets 5.68e11, or a 64th of that in f64.
    let card = || Machine::with_gpus("8.6x28");
    let line = |flops| format!("examples/demanding --flops={flops}");
    card().run(&line(1e15)).exits(0).prints("[0..1000]\n[0..1000]\n");
    let desktop = card().env("FAKE_WATCHDOG", "1");
    desktop.run(&line(2e7)).exits(0).prints("[0..1000]\n[0..443, 443..886, 886..1000]\n");
    desktop.run(&line(1e15)).exits(0).prints("[0..1, 1..2, ").prints(", 999..1000]\n");
}

#[test]
fn a_launch_that_the_watchdog_stops_is_explained() {
    let machine = Machine::with_gpus("8.6x28").env("FAKE_FAIL", "cuEventSynchronize=702");
    let ended = machine.run("template").exits(1).complains("CUDA_ERROR_LAUNCH_TIMEOUT");
    ended.complains("watchdog").complains("smaller problem").complains("without a display");
}

#[test]
fn the_stack_limit_is_what_the_module_states() {
    for (comment, limits) in [
        ("// stack bytes: 1024", ""),
        ("// stack bytes: 2000", "limit 0 8192\n"),
        ("// stack bytes: 40000", "limit 0 40000\n"),
        ("// stack bytes: 16\np: .callprototype ()_ ();", "limit 0 8192\n"),
    ] {
        let log = NamedTempFile::new().unwrap();
        let machine = Machine::with_gpus("7.5x40").env("FAKE_LOG", log.path().to_str().unwrap());
        load(&machine, "6.3", "sm_75", comment).exits(0);
        assert_eq!(fs::read_to_string(&log).unwrap(), limits, "{comment}");
    }
}
