//! Runs the test cases in the samples' manifests. The build script writes a module of tests for each
//! sample, so `cargo test --release -p cases matrixMul::` runs one sample's.
#![cfg(test)]
#![allow(non_snake_case)] // the tests have the samples' names

mod spoiled;

use tests::{Ended, Machine};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// The line has passed. If its sample needs what the test's machine lacks, it is waived, but first checks any kernel
/// that can run without that.
#[track_caller]
fn has_passed(line: &str, ended: Ended) -> Ended {
    match WAIVED.iter().find(|(sample, ..)| line.split(' ').next() == Some(sample)) {
        Some((_, need, true)) => {
            ended.exits(2).prints("The kernel's result is right").complains(need)
        }
        Some((_, need, false)) => ended.exits(2).prints("Result = WAIVED").complains(need),
        None => ended.exits(0).prints("Result = PASS"),
    }
}

/// The emulator as the card that a line ends with, as in `@sm_90`, and the rest of the line.
fn on_its_card(line: &str) -> (Machine, &str) {
    let (line, card) = line.rsplit_once(" @").unwrap_or((line, ""));
    (Machine::bare().env("CUDA_SAMPLES_EMULATOR_CARD", card), line)
}

fn with_no_flags(program: &str) {
    has_passed(program, Machine::bare().run(&format!("{program} --device=cpu")));
}

/// The lines pass on each card but the default, or are waived on those that the sample names.
fn on_other_cards(lines: &[&str], waived: &[&str]) {
    for card in ["sm_75", "sm_86", "sm_87", "sm_89", "sm_90", "sm_120"] {
        for line in lines.iter().filter(|line| !line.contains(" @")) {
            let ended = spoiled::run(line, "CUDA_SAMPLES_EMULATOR_CARD", card);
            println!("`{line}` on {card}");
            if waived.contains(&card) {
                ended.exits(2)
            } else {
                has_passed(line, ended)
            };
        }
    }
}

/// The line passes under the sanitizer and prints `texts`. The emulator's trace adds
/// `launch: KERNEL GRID BLOCK` to what it prints.
fn passes(line: &str, texts: &[&str]) {
    let traced = |line: &str| {
        let (machine, line) = on_its_card(line);
        let machine = machine.env("CUDA_SAMPLES_EMULATOR_TRACE", "1");
        let ended = machine.run(&format!("{line} --quick --sanitize"));
        let ended = has_passed(line, ended);
        ended.stdout + &ended.stderr
    };
    let printed = traced(line);
    for text in texts {
        assert!(printed.contains(text), "`{line}` lacks {text:?}:\n{printed}");
    }
    if !texts.is_empty() {
        let plain = traced(line.split(' ').next().unwrap());
        let is_the_cause = !texts.iter().all(|text| plain.contains(text));
        assert!(is_the_cause, "it prints {texts:?} without the flags of `{line}` too");
    }
}

/// The line gets one line of complaint, which has `texts`, on a GPU with 1 GiB.
fn refused(line: &str, texts: &[&str]) {
    assert!(!texts.is_empty(), "`{line}` does not say what the message must be");
    let ended = Machine::with_gpus("9.0x132").run(line).exits(1);
    let ended = texts.iter().fold(ended, |ended, text| ended.complains(text));
    assert_eq!((ended.stderr.lines().count(), &*ended.stdout), (1, "Result = FAIL\n"), "{line}");
}
