//! Every sample's check can fail: each kernel that it launches has its result spoiled in turn.

use std::collections::BTreeSet;
use tests::{Machine, built, ptx};

/// What launches the kernels that a sample's plain run does not.
const MORE: &[&str] = &[
    "threadFenceReduction --multipass",
    "nbody --fp64",
    "Mandelbrot --fp64",
    "MC_SingleAsianOptionP --precision=double",
    "sortingNetworks --network=odd-even",
    "reduction --kernel=all --type=double",
    "scan --kernel=all",
    "histogram --kernel=all",
    "transpose --kernel=all",
    "radixSortThrust --kernel=all --n=1500",
];

/// Flags for the samples whose names end so. The first two pick among their kernels by a race,
/// so they are told to run them all. A spoiled zero is still next to zero, so the picture with
/// black corners is cut down to its lit middle.
const FLAGS: &[(&str, &str)] = &[
    ("matrixMul", "--kernel=all --size=40"),
    ("TensorCoreGemm", "--kernel=all --size=40"),
    ("volumeRender", "--width=1 --height=1"),
];

/// The modules with instances that these runs leave out, or with kernels of no sample.
const PARTLY_RUN: &[&str] = &[
    "matrix_mul",
    "reduction",
    "primitives",
    "mc_estimate_pi",
    "hopper_gemm",
    "fdtd3d",
    "bilateral_filter",
    "selftest",
];

#[test]
fn a_wrong_result_of_any_kernel_fails_its_sample() {
    let samples = built("linux/release").into_iter().map(|sample| {
        match FLAGS.iter().find(|(name, _)| sample.ends_with(name)) {
            Some((_, flags)) => format!("{sample} {flags}"),
            None => sample,
        }
    });
    let mut spoiled = BTreeSet::new();
    for line in samples.chain(MORE.iter().map(|&line| line.into())) {
        let run = |variable, value: &str| {
            Machine::bare().env(variable, value).run(&format!("{line} --quick --device=cpu"))
        };
        let trace = run("CUDA_SAMPLES_EMULATOR_TRACE", "1").exits(0).stderr;
        let launches =
            trace.lines().filter_map(|it| it.strip_prefix("launch: ")?.split(' ').next());
        for kernel in BTreeSet::from_iter(launches) {
            let ended = run("CUDA_SAMPLES_EMULATOR_SPOIL", kernel);
            assert!(
                ended.code == Some(1),
                "`{line}` does not notice a spoiled `{kernel}`: {ended:?}"
            );
            spoiled.insert(kernel.to_owned());
        }
    }

    for module in built("ptx").iter().filter_map(|name| name.strip_suffix("_kernels.ptx")) {
        let text = ptx::module(module);
        let kernels = text
            .lines()
            .filter_map(|line| line.strip_prefix(".visible .entry ")?.split('(').next());
        let missed: Vec<&str> = kernels.filter(|&kernel| !spoiled.contains(kernel)).collect();
        assert!(
            missed.is_empty() || PARTLY_RUN.contains(&module),
            "{module}: nothing ran {missed:?}"
        );
    }
}
