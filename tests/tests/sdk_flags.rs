//! The SDK's own flags, in its own spelling: each does what it does there.

use std::fs;
use tempfile::TempDir;
use tests::{Ended, Machine};

fn traced(line: &str) -> String {
    let machine = Machine::bare().env("CUDA_SAMPLES_EMULATOR_TRACE", "1");
    let ended = machine.run(&format!("{line} --quick --sanitize")).exits(0);
    ended.stdout + &ended.stderr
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
