//! The SDK's own flags, in its own spelling: each does what it does there.

use std::{collections::BTreeMap, fs};
use tempfile::TempDir;
use tests::{Ended, Machine};

/// A line, and what it must print. The emulator's trace adds `launch: KERNEL GRID BLOCK`.
const EFFECTS: &[(&str, &[&str])] = &[
    ("simpleStreams -sync_method=0", &["method set to = 0 "]),
    ("simpleStreams -sync_method=1", &["method set to = 1 "]),
    ("simpleStreams -sync_method=2", &["method set to = 2 "]),
    ("simpleStreams --sync_method=4", &["method set to = 4 "]),
    ("simpleStreams -use_generic_memory", &["pinned in place"]),
    (
        "simpleStreams -use_generic_memory -use_cuda_malloc_host -sync_method=1",
        &["from the driver", "to = 1"],
    ),
    ("simpleZeroCopy -use_generic_memory", &["pinned in place"]),
    ("MC_EstimatePiP --sims=4096 --block-size=64", &["generate_Pseudo_f32 [2, 1, 1] [64, 1, 1]"]),
    ("MC_EstimatePiQ --precision=\"double\" --noprompt", &["generate_Quasi_f64"]),
    ("MC_EstimatePiInlineP --precision=double", &["count_inline_Pseudo_f64"]),
    ("MC_EstimatePiInlineQ --sims=8192 --block-size=256", &["Quasi_f32 [1, 1, 1] [256, 1, 1]"]),
    ("MC_SingleAsianOptionP --sims=200 --block-size=64", &["simulate_f32 [4, 1, 1] [64, 1, 1]"]),
    ("MC_SingleAsianOptionP --precision=\"double\" --noprompt", &["simulate_f64"]),
    ("reduction -n=999 -kernel=0", &["interleaved_i32 [4, 1, 1]", "interleaved_i32 [1, 1, 1]"]),
    ("reduction -kernel=7 -type=double", &["grid_stride_f64"]),
    ("reduction -kernel=6 -threads=64 -maxblocks=3", &["grid_stride_i32 [3, 1, 1] [64, 1, 1]"]),
    ("reduction -shmoo -n=5", &["(GB/s)\n1, ", "\n2, ", "\n4, "]),
    (
        "reductionMultiBlockCG -n=99 -threads=64 -maxblocks=3",
        &["99 elements", "[3, 1, 1] [64, 1, 1]"],
    ),
    (
        "threadFenceReduction -n=999 -threads=64 -maxblocks=3",
        &["999 elements", "sum_all [3, 1, 1] [64, 1, 1]"],
    ),
    ("threadFenceReduction -multipass", &["sum_blocks [1, 1, 1]"]),
    ("threadFenceReduction -shmoo -n=600", &["(ms)\n1, 1, ", "\n256, 1, ", "\n512, 2, "]),
    ("transpose -dimX=3 -dimY=5", &["Matrix size: 3x5"]),
    (
        "FDTD3d -dimx=33 -dimy=9 -dimz=2 -radius=2 -timesteps=1",
        &["step_2 [2, 1, 1]", "33 x 9 x 2", "for 1 "],
    ),
    ("FDTD3d --block-size=200 -timesteps=1", &["step_4 [2, 4, 2] [32, 6, 1]"]),
];

fn traced(line: &str) -> String {
    let machine = Machine::bare().env("CUDA_SAMPLES_EMULATOR_TRACE", "1");
    let ended = machine.run(&format!("{line} --quick --sanitize")).exits(0);
    ended.stdout + &ended.stderr
}

#[test]
fn each_flag_has_its_effect() {
    let mut plain = BTreeMap::new();
    for (line, effects) in EFFECTS {
        let printed = traced(line);
        for effect in *effects {
            assert!(printed.contains(effect), "`{line}` lacks {effect:?}:\n{printed}");
        }
        // The run without flags shows that they are the cause.
        let sample = line.split(' ').next().unwrap();
        let plain = plain.entry(sample).or_insert_with(|| traced(sample));
        assert!(!effects.iter().all(|it| plain.contains(it)), "`{line}` changes nothing");
    }
}

#[test]
fn the_host_can_take_over_the_end_of_a_sum() {
    for (line, flag) in [
        ("reduction -kernel=6", "-cpufinal"),
        ("reduction -kernel=2", "-cputhresh=100"),
        ("threadFenceReduction -multipass", "-cpufinal"),
    ] {
        let ends_on_device = |line: &str| traced(line).contains(" [1, 1, 1] [256, 1, 1]");
        assert!(
            ends_on_device(line) && !ends_on_device(&format!("{line} {flag}")),
            "{line} {flag}"
        );
    }
}

#[test]
fn sizemult_counts_in_64_mib() {
    // The emulator would take long over so much, and the fake driver's launches take no time.
    let machine = Machine::with_gpus("9.0x132");
    machine.run("histogram -sizemult=1 --quick").prints("Counting 67108864 bytes");
}

#[test]
fn regression_writes_the_result_as_the_sdk_does() {
    for (line, count) in [("template -regression -n=300", 300), ("simpleTemplates -regression", 64)]
    {
        let folder = TempDir::new().unwrap();
        let run = |line: &str| Ended::of(Machine::bare().command(line).current_dir(&folder));
        let path = folder.path().join("data/regression.dat");
        run(&line.replace("-regression", "")).exits(0);
        assert!(!path.exists());

        let saved = |seed: u32| {
            run(&format!("{line} -seed={seed}")).exits(0);
            fs::read_to_string(&path).unwrap()
        };
        let text = saved(1);
        let values = text.strip_prefix("# 0\n").unwrap().split_whitespace();
        assert_eq!(values.filter(|it| it.parse::<f32>().unwrap().is_finite()).count(), count);
        assert!(text == saved(1) && text != saved(2));

        fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
        run(line).exits(1).complains("cannot write \"data/regression.dat\"");
    }
}
