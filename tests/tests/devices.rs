//! Which device a sample gets, and what it says when the machine is at fault.

use std::{collections::BTreeSet, fs, process::Command};
use tests::{Ended, Machine, root};

fn with_hardware() -> Machine {
    let device = "sys/bus/pci/devices/0000:01:00.0";
    Machine::bare()
        .file(&format!("{device}/vendor"), "0x10de\n")
        .file(&format!("{device}/class"), "0x030000\n")
}

#[test]
fn a_broken_machine_never_looks_green() {
    for (machine, diagnosis) in [
        (with_hardware(), "install the NVIDIA driver"),
        (with_hardware().file(".dockerenv", ""), "--gpus all"),
        (Machine::bare().file("dev/nvmap", ""), "an NVIDIA GPU, but no driver library"),
        (Machine::bare().file("libcuda.so.1", "not a library"), "does not load"),
        (Machine::with_gpus(""), "found no device"),
        (
            Machine::with_gpus("9.0x1").env("FAKE_FAIL", "cuInit=100"),
            "cuInit failed with error 100",
        ),
    ] {
        for line in ["deviceQuery", "vectorAdd", "vectorAdd --device=gpu", "vectorAdd --device=0"] {
            machine
                .run(line)
                .exits(1)
                .prints("Result = FAIL")
                .complains(diagnosis)
                .complains("--device=cpu");
        }
    }
}

#[test]
fn a_machine_without_a_gpu_says_so_and_uses_the_emulator() {
    let machine = Machine::bare();
    let query =
        machine.run("deviceQuery").exits(2).prints("CPU emulator").prints("Result = NO GPU");
    query.complains("install the NVIDIA driver").complains("--device=cpu");
    assert_eq!(machine.run("deviceQuery --json").exits(2).json()["result"], "WAIVED");
    machine.run("deviceQuery --device=cpu").exits(0).prints("Detected 1 emulated device(s)");

    let ended = machine.run("vectorAdd").exits(0).prints("[Emulated").complains("CPU emulator");
    assert_eq!(ended.stderr.lines().count(), 1);
    for line in ["deviceQuery --device=0", "vectorAdd --device=gpu", "vectorAdd --device=0"] {
        machine.run(line).exits(1).complains("no NVIDIA GPU").complains("--device=cpu");
    }
}

#[test]
fn the_emulator_can_be_chosen_on_any_machine() {
    for machine in [with_hardware(), Machine::with_gpus(""), Machine::with_gpus("9.0x132")] {
        for flag in ["--device=cpu", "--sanitize"] {
            let ended = machine.run(&format!("vectorAdd --quick --json {flag}")).exits(0);
            assert_eq!((&ended.json()["device"]["kind"], &*ended.stderr), (&"emulator".into(), ""));
        }
        machine.run("vectorAdd --sanitize --device=gpu").exits(1).complains("compute-sanitizer");
    }
}

#[test]
fn the_emulator_can_have_several_devices() {
    let machine = |count| Machine::bare().env("CUDA_SAMPLES_EMULATOR_DEVICES", count);
    machine("3").run("bandwidthTest --quick --device=cpu:all").exits(0).prints("3 Device(s)");
    machine("3").run("vectorAdd --quick --device=cpu:2").exits(0).prints("Emulated Device 2");
    machine("3").run("vectorAdd --device=cpu:3").exits(1).complains("the last device is 2");
    machine("0").run("vectorAdd").exits(1).complains("from 1 to 16");
}

#[test]
fn the_fastest_gpu_is_the_default_and_the_flag_beats_the_variable() {
    // Device 0 has the most multiprocessors, but half the cores in each. 1 and 2 are equal.
    let machine = || Machine::with_gpus("7.5x100,8.6x68,8.6x68");
    let chosen = |machine: Machine, flags| {
        let report = machine.run(&format!("bandwidthTest --quick --json {flags}")).exits(0).json();
        report["device"]["name"].as_str().unwrap().to_owned()
    };
    assert_eq!(chosen(machine(), ""), "Fake \"1\"");
    assert_eq!(chosen(machine().env("CUDA_SAMPLES_DEVICE", "2"), ""), "Fake \"2\"");
    assert_eq!(chosen(machine().env("CUDA_SAMPLES_DEVICE", "2"), "-device 0"), "Fake \"0\"");
    machine().run("vectorAdd --device=3").exits(1).complains("the last device is 2");
    machine()
        .env("CUDA_SAMPLES_DEVICE", "tpu")
        .run("vectorAdd")
        .exits(1)
        .complains("CUDA_SAMPLES_DEVICE is \"tpu\"");
}

#[test]
fn a_failure_keeps_its_call_and_its_real_code() {
    for (failure, message) in [
        // cust has no name for the first, cust_raw none for the second, and nobody for the third.
        ("cuInit=803", "cuInit failed with error 803 (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)"),
        (
            "cuDevicePrimaryCtxRetain=46",
            "cuDevicePrimaryCtxRetain failed with error 46 (CUDA_ERROR_DEVICE_UNAVAILABLE)",
        ),
        ("cuMemAlloc_v2=12345", "cuMemAlloc_v2 failed with error 12345 (a code that"),
        // The calls that clean up fail too, and must not take the blame.
        ("cuMemcpyHtoD_v2=700", "cuMemcpyHtoD_v2 failed with error 700"),
        (
            "cuModuleLoadDataEx=222",
            "error 222 (CUDA_ERROR_UNSUPPORTED_PTX_VERSION)\n  line 7: a message from the JIT",
        ),
    ] {
        Machine::with_gpus("9.0x132")
            .env("FAKE_FAIL", failure)
            .run("vectorAdd")
            .exits(1)
            .complains(message);
    }
}

#[test]
fn the_driver_defines_every_function_of_cust_raw() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]);
    let metadata = Ended::of(cargo.current_dir(root())).exits(0).json();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "cust_raw")
        .unwrap();
    let bindings = package["manifest_path"].as_str().unwrap().replace("Cargo.toml", "src/cuda.rs");

    let names = |source: String, prefix: &str| -> BTreeSet<String> {
        let lines = source.lines().filter_map(|line| line.strip_prefix(prefix)?.split_once('('));
        lines.map(|(name, _)| name.to_owned()).collect()
    };
    let declared = names(fs::read_to_string(bindings).unwrap(), "    pub fn cu");
    let ours = ["functions", "modules", "strings"]
        .map(|file| root().join(format!("common/driver/src/{file}.rs")));
    assert!(declared.len() > 350);
    assert_eq!(
        names(ours.map(|file| fs::read_to_string(file).unwrap()).concat(), "    cu"),
        declared
    );
}
