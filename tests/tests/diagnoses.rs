//! Each way in which a driver fails gets its call, its number, its cause and the next step.

use tests::{Ended, Machine, xtask};

const LIBRARY: &str = "libfake_driver.so";

fn failing(call_and_code: &str) -> Machine {
    let module = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19\nGCC version: 12.2.0\n";
    Machine::with_gpus("9.0x132")
        .env("FAKE_FAIL", call_and_code)
        .file("proc/driver/nvidia/version", module)
}

fn in_wsl(machine: Machine) -> Machine {
    machine.file("proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n")
}

fn doctor(machine: &Machine) -> Ended {
    Ended::of(machine.prepare(xtask().arg("doctor")))
}

#[test]
fn a_driver_that_does_not_start_is_explained_by_samples_and_by_doctor() {
    for (code, phrases) in [
        (34, &[LIBRARY, "stub", "LD_LIBRARY_PATH"][..]),
        (100, &[LIBRARY, "CUDA_VISIBLE_DEVICES is \"7\"", "MIG"]),
        (802, &["Fabric Manager", "version"]),
        (803, &[LIBRARY, "535.104.05", "reboot"]),
        (804, &["newer driver on the host", "remove the compat library"]),
        (999, &["suspend", "modprobe nvidia_uvm"]),
        (2, &["has asked for nothing yet", "nvidia-smi"]),
        (4242, &["nvidia-smi"]),
    ] {
        let machine = failing(&format!("cuInit={code}")).env("CUDA_VISIBLE_DEVICES", "7");
        let call = format!("cuInit failed with error {code}");
        let always = [&*call, "for CUDA 12.4; the samples need 11.4", "--device=cpu"];
        let texts = [
            machine.run("deviceQuery").exits(1).stderr,
            machine.run("template").exits(1).stderr,
            doctor(&machine).exits(1).stdout,
        ];
        for text in texts {
            phrases
                .iter()
                .chain(&always)
                .for_each(|phrase| assert!(text.contains(phrase), "{phrase}: {text}"));
            assert_eq!(text.contains("nvidia_uvm"), code == 999, "{text}");
        }
    }
}

#[test]
fn later_failures_that_the_machine_causes_are_explained() {
    for (failure, phrases) in [
        ("cuDevicePrimaryCtxRetain=46", &["exclusive mode", "another --device"][..]),
        ("cuModuleLoadDataEx=222", &["PTX 6.3", "CUDA 12.4", "Update the driver"]),
        ("cuLaunchKernel=4242", &["a code that this program does not know", "cuda.h"]),
    ] {
        let ended = failing(failure)
            .run("template")
            .exits(1)
            .complains(&failure.replace('=', " failed with error "));
        phrases
            .iter()
            .fold(ended.complains("--device=cpu"), |ended, phrase| ended.complains(phrase));
    }
}

#[test]
fn wsl_gets_its_own_advice() {
    in_wsl(failing("cuInit=100")).run("template").exits(1).complains("is not WSL's own library");
    in_wsl(Machine::bare())
        .run("template --device=gpu")
        .exits(1)
        .complains("on Windows, not in WSL");
}

#[test]
fn doctor_has_a_line_for_each_prerequisite() {
    let bare = doctor(&Machine::bare()).exits(0).prints("ok      Rust ").prints("ok      libLLVM");
    bare.prints("ok      rust-src").prints("none    driver library").prints("0 problem(s)");

    // The fake driver's launches do nothing, which a real launch must notice.
    let machine = failing("").env("FAKE_DEVICES", "9.0x132,6.1x15");
    let ended =
        doctor(&machine).exits(1).prints(LIBRARY).prints("535.104.05").prints("ok      device 0");
    ended.prints("PROBLEM device 1").prints("ARCH=sm_61").prints("a kernel wrote 0, not 42");
}

#[test]
fn doctor_knows_a_card_or_a_driver_that_is_too_old() {
    let old_card = doctor(&Machine::with_gpus("5.2x16")).exits(1).prints("The card is too old");
    assert!(!old_card.prints("1 problem(s)").stdout.contains("ARCH"));
    let old_driver = doctor(&Machine::with_gpus("7.5x40").env("FAKE_VERSION", "11020"));
    old_driver.exits(1).prints("PROBLEM driver version").prints("CUDA 11.4 or later");
}
