//! Every step of every ladder, on the emulator, at the sizes where kernels go wrong.

use tests::{Machine, passes};

fn all_steps(line: &str) -> tests::Ended {
    passes(&format!("{line} --quick --kernel=all")).prints("of peak")
}

#[test]
fn matrix_products() {
    for shape in [
        "--size=1",
        "--size=31",
        "--size=33",
        "-hA=131 -wA=37 -wB=259",
        "-hA=130 -hB=20 -wB=260",
        "-hA=2 -wA=700 -wB=3",
    ] {
        all_steps(&format!("matrixMul {shape}")).prints("tuned-128x256");
        all_steps(&format!("matrixMul {shape} --precision=double")).prints("tuned-128x128");
    }
    passes("matrixMul --quick --kernel=tiled -wA=64")
        .prints("MatrixA(64,70), MatrixB(132,64)")
        .prints("WorkgroupSize= 1024 ");
}

#[test]
fn the_cpu_is_raced_at_two_sizes_or_at_the_one_given() {
    let report = passes_as_json("matrixMul --compare-cpu");
    assert_eq!(names(&report), ["cpu 20x30x40", "gpu 20x30x40", "cpu 70x52x132", "gpu 70x52x132"]);
    assert!(report.get("break_even").is_some());
    let report = passes_as_json("matrixMul --compare-cpu --precision=double -hA=301 -wA=61 -wB=70");
    assert_eq!(names(&report), ["cpu 301x61x70", "gpu 301x61x70"]);
}

fn passes_as_json(line: &str) -> serde_json::Value {
    Machine::bare().run(&format!("{line} --quick --json")).exits(0).json()
}

fn names(report: &serde_json::Value) -> Vec<&str> {
    report["metrics"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn sums() {
    for (n, flags) in [
        (1, "--type=int"),
        (31, "--type=double --threads=1024"),
        (8192, "--type=float --threads=32"),
        (70_003, "--type=double --maxblocks=3"),
        (70_003, "--type=FLOAT --cpufinal"),
        (5000, "--threads=32 --cputhresh=100"),
    ] {
        all_steps(&format!("reduction --n={n} {flags}"));
    }
    passes("reduction --quick --kernel=6 --shmoo --n=300")
        .prints("Elements, grid-stride (GB/s)\n1, ")
        .prints("\n256, ")
        .prints("Workgroup = 256");
}

#[test]
fn scans() {
    // The last has three levels of tiles, and more than a warp's worth of tiles to look back over.
    for n in [1, 3, 1024, 12_288, 12_289, 1_048_581] {
        all_steps(&format!("scan --n={n}"));
    }
}

#[test]
fn histograms() {
    for flags in ["--n=1", "--n=15", "--n=16400 --data=skewed", "--n=70001 --data=constant"] {
        all_steps(&format!("histogram {flags}")).prints("histogram64, ").prints("histogram256, ");
    }
    let report = passes_as_json("histogram --bins=64");
    assert_eq!(names(&report), ["64-bin performance", "64-bin time"]);
}

#[test]
fn transposes() {
    for (x, y) in [(1, 1), (1, 300), (300, 1), (64, 128), (129, 65)] {
        all_steps(&format!("transpose -dimX={x} -dimY={y}"));
    }
}

#[test]
fn sorts() {
    // Few bits make many keys equal, and an odd or even number of passes.
    for flags in [
        "--n=1",
        "--n=4096 --keybits=1",
        "--n=8193 --keysonly --keybits=17",
        "--n=45001 --keybits=9",
        "--n=5000 --float",
        "--n=9000 --float --keysonly --iterations=2",
    ] {
        all_steps(&format!("radixSortThrust {flags}"));
    }
}

#[test]
fn the_sort_takes_the_sdks_flags() {
    let ended = passes("radixSortThrust -n=99 -float -keybits=8 -keysonly -iterations=1");
    ended.prints("Sorting 99 32-bit float keys (only)").complains("--keybits is ignored");
    assert!(!passes("radixSortThrust -n=99 -quiet").stdout.contains("Sorting"));
}

#[test]
fn the_sdks_kernel_numbers_choose_the_nearest_step() {
    for (name, steps) in [
        ("bf16", &["pipelined", "staged", "simple"][..]),
        ("dmma", &["pipelined", "pipelined", "staged", "simple"]),
    ] {
        for (number, step) in steps.iter().enumerate() {
            passes(&format!("{name}TensorCoreGemm --quick --size=8 -kernel={number}"))
                .prints(&format!("Kernel: {step}"));
        }
    }
}

#[test]
fn a_deep_product_is_checked_as_timed_and_then_exactly() {
    for (line, kernel) in [
        ("matrixMul -hA=1 -wB=1 -wA=200000 --kernel=naive", "naive"),
        ("bf16TensorCoreGemm --m=1 --n=1 --k=20001 --kernel=simple", "simple_bf16"),
    ] {
        let line = format!("{line} --quick");
        passes(&line).prints("also of an exact second product");
        let spoiling = Machine::bare().env("CUDA_SAMPLES_EMULATOR_SPOIL", kernel);
        let ended = spoiling.run(&line).exits(1).complains("wrong value");
        assert!(!ended.stderr.contains("on exact inputs"), "{ended:?}");
    }
    Machine::bare().run("matrixMul -hA=1 -wB=1 -wA=140000 --compare-cpu --quick").exits(0);
}

#[test]
fn tensor_core_products() {
    for (name, kind) in
        [("cuda", "f16"), ("bf16", "bf16"), ("tf32", "tf32"), ("dmma", "f64"), ("imma", "i8")]
    {
        for shape in ["--size=1", "--m=129 --n=257 --k=35", "--m=3 --n=5 --k=700"] {
            all_steps(&format!("{name}TensorCoreGemm {shape}"))
                .prints(&format!("Type: {kind}"))
                .prints("pipelined-128");
        }
    }
}

#[test]
fn what_a_device_cannot_run_is_named() {
    let why = "the hopper step needs a GPU of compute capability 9.0";
    all_steps("bf16TensorCoreGemm --size=9").prints(&format!("Skipped: {why}"));
    Machine::bare().run("cudaTensorCoreGemm --quick --kernel=hopper").exits(2).complains(why);
    Machine::bare()
        .run("immaTensorCoreGemm --quick --kernel=hopper")
        .exits(1)
        .complains("takes f16");
    Machine::with_gpus("7.5x40").run("cudaTensorCoreGemm").exits(2).complains("capability 8.0");
    Machine::with_gpus("8.6x40")
        .run("cudaTensorCoreGemm --quick --kernel=all")
        .prints("Skipped: pipelined-256 needs 147456 bytes of shared memory");
}

#[test]
fn the_default_reduction_is_the_tuned_one_whatever_the_other_flags() {
    for flag in ["--threads=128", "--maxblocks=3", "--cpufinal", "--cputhresh=9"] {
        let report =
            Machine::bare().run(&format!("reduction {flag} --quick --json")).exits(0).json();
        assert_eq!(report["kernel"], "tuned", "{flag}");
    }
}
