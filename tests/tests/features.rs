//! The samples of CUDA's features, beyond their default runs.

use tests::{Machine, passes, ptx};

#[test]
fn the_sum_is_shared_among_all_the_devices() {
    let machine = Machine::bare().env("CUDA_SAMPLES_EMULATOR_DEVICES", "3");
    let devices = |flags| {
        machine.run(&format!("simpleMultiGPU --quick --sanitize --json {flags}")).exits(0).json()["devices"].clone()
    };
    assert_eq!([devices(""), devices("--device=cpu:2"), devices("--n=2")], [3, 1, 2]);
}

#[test]
fn each_kind_of_panic_reaches_the_host() {
    passes("simpleAssert")
        .prints("value != len (left: 64, right: 64)")
        .prints("block (1, 0, 0), thread (28, 0, 0)");
    for way in ["assert", "panic", "index"] {
        passes(&format!("simpleAssert --fail={way}"))
            .prints("a trap")
            .prints("kernels/simple_assert/src/lib.rs:");
    }
}

#[test]
fn a_missing_feature_waives_its_sample() {
    for (sample, attribute, feature) in [
        ("reductionMultiBlockCG", "95", "cooperative launches"),
        ("streamOrderedAllocation", "115", "memory pools"),
        ("simpleZeroCopy", "19", "mapped host memory"),
    ] {
        let machine = Machine::with_gpus("9.0x132").env("FAKE_LACKS", attribute);
        machine
            .run(&format!("{sample} --quick"))
            .exits(2)
            .complains(&format!("does not support {feature}"));
    }
}

#[test]
fn an_aligned_pixel_moves_with_one_instruction() {
    let module = ptx::module("aligned_types");
    for (pixel, plain) in [("Rgba8", 4), ("La32", 2), ("Rgba32", 4)] {
        for (name, count) in
            [(format!("invert_{pixel}"), plain), (format!("invert_{pixel}Aligned"), 1)]
        {
            let kernel = ptx::kernel(&module, &name);
            assert_eq!(
                (ptx::count(kernel, "ld.global"), ptx::count(kernel, "st.global")),
                (count, count),
                "{name}"
            );
        }
    }
}

#[test]
fn dot_products_are_checked_on_random_input_too() {
    let spoiling = Machine::bare().env("CUDA_SAMPLES_EMULATOR_SPOIL", "dot_products");
    let ended = spoiling.run("scalarProd --quick --vectors=1 --elements=1").exits(1);
    let expected = ended.stderr.split(", expected ").nth(1).unwrap().lines().next().unwrap();
    // A product of two eighths is a whole number of sixty-fourths.
    assert_ne!((64.0 * expected.parse::<f64>().unwrap()).fract(), 0.0);
}
