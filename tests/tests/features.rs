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
        ("StreamPriorities", "78", "stream priorities"),
        ("UnifiedMemoryPerf", "83", "managed memory"),
        ("systemWideAtomics", "89", "the host's access to managed memory"),
        ("vectorAddMMAP", "102", "virtual memory management"),
        ("memMapIPCDrv", "103", "sharing memory by a file descriptor"),
        ("cudaCompressibleMemory", "107", "compressible memory"),
        ("simpleAttributes", "108", "persisting L2 accesses"),
        ("graphMemoryNodes", "115", "memory nodes in a graph"),
        ("graphMemoryFootprint", "115", "memory nodes in a graph"),
        ("streamOrderedAllocationIPC", "119", "sharing a memory pool"),
    ] {
        let machine = Machine::with_gpus("9.0x132").env("FAKE_LACKS", attribute);
        machine
            .run(&format!("{sample} --quick"))
            .exits(2)
            .complains(&format!("does not support {feature}"));
    }
}

#[test]
fn an_old_driver_waives_the_sample_of_a_newer_feature() {
    for (sample, version, feature) in [
        ("graphConditionalNodes", "12020", "conditional graph nodes"),
        ("cdpSimplePrint", "11080", "launches from the device"),
        ("LargeKernelParameter", "12000", "12.1"),
    ] {
        let machine = Machine::with_gpus("9.0x132").env("FAKE_VERSION", version);
        machine.run(&format!("{sample} --quick")).exits(2).complains(feature);
    }
}

#[test]
fn a_missing_device_runtime_is_named_with_the_way_to_get_it() {
    let machine = || {
        let places =
            ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "HOME", "PATH", "PYTHONPATH"];
        let machine = Machine::with_gpus("9.0x132").env("CUDA_SAMPLES_CUDADEVRT", "");
        places.into_iter().fold(machine, |machine, place| machine.env(place, "/absent"))
    };
    for (version, advice) in [
        ("12040", "cuda-cudart-static=12.4"),
        ("12090", "pip install 'nvidia-cuda-runtime-cu12==12.9.*'"),
        ("13000", "pip install 'nvidia-cuda-runtime==13.0.*'"),
    ] {
        let ended = machine().env("FAKE_VERSION", version).run("cdpSimplePrint");
        ended.exits(2).complains("libcudadevrt.a").complains(advice);
    }
    let named = machine().env("CUDA_SAMPLES_CUDADEVRT", "absent.a");
    named.run("cdpSimplePrint").exits(1).complains("cannot read libcudadevrt.a at absent.a");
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

#[test]
fn the_three_ways_to_load_a_tile_read_it_alike() {
    assert!(!ptx::module("global_to_shmem_async_copy").contains(".local"));
    let line = "globalToShmemAsyncCopy --quick --profile --json";
    let report = Machine::bare().run(line).exits(0).json();
    let kernels = report["profile"].as_array().unwrap();
    let wavefronts =
        Vec::from_iter(kernels.iter().map(|it| it["shared_wavefronts"].as_u64().unwrap()));
    assert_eq!(wavefronts, [wavefronts[0]; 3]);
}
