//! What the GEMM samples launch on old drivers and on desktop cards, as the fake driver logs it.

use std::fs;
use tempfile::NamedTempFile;
use tests::{Ended, Machine};

/// Each launch's kernel and blocks. Launches do nothing, so a run that gets to its check fails it.
fn launches(machine: Machine, line: &str) -> (Ended, Vec<(String, usize)>) {
    let log = NamedTempFile::new().unwrap();
    let ended = machine.env("FAKE_LOG", log.path().to_str().unwrap()).run(line);
    let text = fs::read_to_string(&log).unwrap();
    let launch = |line: &str| {
        let mut words = line.strip_prefix("launch ")?.split(' ');
        let kernel = words.next()?.to_owned();
        Some((kernel, words.take(3).map(|side| side.parse::<usize>().unwrap()).product()))
    };
    (ended.exits(1).complains("wrong value"), text.lines().filter_map(launch).collect())
}

fn is_of_library(kernel: &str) -> bool {
    kernel.starts_with("primitive")
}

fn hopper(driver: &str) -> Machine {
    Machine::with_gpus("9.0x132").env("FAKE_VERSION", driver)
}

#[test]
fn hopper_on_a_cuda_11_driver_falls_back() {
    let why = "the hopper step needs a driver for CUDA 12.0, not 11.8";
    let uses_hopper = |driver, flags: &str| {
        let (ended, launches) = launches(hopper(driver), &format!("{flags} --quick"));
        (ended, launches.iter().any(|(kernel, _)| kernel.starts_with("hopper")))
    };
    for sample in ["cudaTensorCoreGemm", "bf16TensorCoreGemm", "dmmaTensorCoreGemm"] {
        assert!(uses_hopper("12000", sample).1);
        let (ended, is_used) = uses_hopper("11080", sample);
        assert!(!is_used);
        ended.prints(&format!("Skipped: {why}"));
        assert!(!uses_hopper("11080", &format!("{sample} --kernel=simple")).1);
        hopper("11080").run(&format!("{sample} --quick --kernel=hopper")).exits(2).complains(why);
    }
}

#[test]
fn a_driver_without_tensor_maps_waives() {
    hopper("11080").run("examples/tensor_map").exits(2).complains("CUDA 12.0 or later");
    hopper("12000").run("examples/tensor_map").exits(0);
}

#[test]
fn under_the_watchdog_no_launch_takes_half_a_second() {
    // The `f32` operations that a multiprocessor of this card does in a second.
    const PEAK: f64 = 2.0 * 128.0 * 1.98e9;
    // The first is dmma's default on an RTX 3060. A card of one multiprocessor keeps the rest small.
    for (multiprocessors, line, [m, n, k], tile, cost) in [
        (28, "dmmaTensorCoreGemm", [8192, 8192, 4096], 128 * 128, 64.0),
        (1, "bf16TensorCoreGemm --size=2560 --kernel=staged", [2560; 3], 128 * 128, 1.0),
        (1, "matrixMul --size=2560 --kernel=tiled", [2560; 3], 32 * 32, 1.0),
        (1, "matrixMul --size=1024 --kernel=tiled --precision=double", [1024; 3], 32 * 32, 64.0),
    ] {
        let card = Machine::with_gpus(&format!("8.6x{multiprocessors}"));
        let card = card.env("FAKE_WATCHDOG", "1").env("FAKE_MEMORY", "12000000000");
        let (_, mut launches) = launches(card, line);
        // The library's tiles are its own, and it has the next test.
        launches.retain(|(kernel, _)| !is_of_library(kernel));
        let at_a_tenth_of_peak = |blocks: usize| {
            cost * 2.0 * (blocks * tile * k) as f64 / (PEAK * f64::from(multiprocessors) / 10.0)
        };
        let (blocks, tiles) = (launches.iter().map(|&(_, blocks)| blocks), m * n / tile);
        assert!(at_a_tenth_of_peak(tiles) > 0.5, "{line} is too small to show anything");
        assert!(at_a_tenth_of_peak(blocks.clone().max().unwrap()) < 0.5, "{line}");
        assert_eq!(blocks.sum::<usize>() % tiles, 0, "{line}: the launches do not cover C");
    }
}

#[test]
fn under_the_watchdog_the_library_takes_bands_of_rows() {
    for sample in ["matrixMul", "bf16TensorCoreGemm"] {
        let blocks = |card: Machine| {
            let line = format!("{sample} --size=3072 --kernel=library --quick");
            launches(card, &line).1.into_iter().map(|(_, blocks)| blocks).max().unwrap()
        };
        let card = || Machine::with_gpus("8.6x1");
        assert!(blocks(card().env("FAKE_WATCHDOG", "1")) < blocks(card()), "{sample}");
    }
}

#[test]
fn the_library_is_in_the_default_race() {
    for sample in ["matrixMul", "matrixMul --precision=double", "immaTensorCoreGemm"] {
        let (_, launches) = launches(hopper("12040"), &format!("{sample} --quick"));
        assert!(launches.iter().any(|(kernel, _)| is_of_library(kernel)), "{launches:?}");
    }
}

#[test]
fn the_memory_budget_covers_the_librarys_scratch() {
    // Split-K, packing in panels, both, and panels that outgrow 32 MiB.
    for [m, n, k] in [[64, 64, 20_000], [1000, 1000, 9001], [1400, 1000, 2001], [70_000, 40, 301]] {
        for line in [
            format!("matrixMul -hA={m} -wB={n} -wA={k}"),
            format!("matrixMul -hA={m} -wB={n} -wA={k} --precision=double"),
            format!("tf32TensorCoreGemm --m={m} --n={n} --k={k}"),
        ] {
            let line = format!("{line} --kernel=library --quick");
            let card = |bytes: &str| hopper("12040").env("FAKE_MEMORY", bytes);
            let refusal = card("1000").run(&line).complains("too large").stderr;
            let needed = refusal.split_once("needs ").unwrap().1.split(' ').next().unwrap();
            launches(card(needed), &line);
        }
    }
}

#[test]
fn padding_is_part_of_every_timed_product() {
    let kernels = |size: u32| {
        let line = format!("bf16TensorCoreGemm --quick --kernel=simple --size={size}");
        Vec::from_iter(launches(hopper("12040"), &line).1.into_iter().map(|(kernel, _)| kernel))
    };
    let (aligned, odd) = (kernels(40), kernels(41));
    assert!(aligned.iter().all(|kernel| kernel == "simple_bf16"), "{aligned:?}");
    let product = ["pad_bf16", "pad_bf16", "simple_bf16", "crop_bf16"];
    assert_eq!(odd.windows(4).filter(|&it| it == product).count(), aligned.len(), "{odd:?}");

    let line = "bf16TensorCoreGemm --quick --kernel=library --size=41";
    let (_, unpadded) = launches(hopper("12040"), line);
    assert!(unpadded.iter().all(|(kernel, _)| is_of_library(kernel)), "{unpadded:?}");
}
