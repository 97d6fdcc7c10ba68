//! Each mistake that `tests/mistakes` makes is reported at its lines, and its corrected twin is not.

use std::{collections::BTreeMap, fs};
use tests::{Machine, root};

/// `file:line` of the marked lines, by the name of a mistake or by a comment such as "the read of `copy`".
fn marked_lines() -> BTreeMap<String, Vec<String>> {
    let mut marked = BTreeMap::<_, Vec<_>>::new();
    for part in ["", "kernels/", "newer_kernels/", "hopper_kernels/"] {
        let folder = format!("tests/mistakes/{part}src");
        for entry in root().join(&folder).read_dir().unwrap().map(Result::unwrap) {
            let source = fs::read_to_string(entry.path()).unwrap();
            for (line, number) in source.lines().zip(1..) {
                let names = line.split_once("// mistake: ").map(|(_, names)| names);
                let names = names.or(line.find("// the ").map(|at| &line[at + 3..]));
                for name in names.into_iter().flat_map(|names| names.split(", ")) {
                    let place = format!("{folder}/{}:{number}", entry.file_name().display());
                    marked.entry(name.into()).or_default().push(place);
                }
            }
        }
    }
    marked
}

/// Each one's name, and what its report has.
fn mistakes() -> Vec<(String, Vec<String>)> {
    let (listed, marked) = (Machine::bare().run("mistakes").exits(0).stdout, marked_lines());
    let mistake = |(name, texts): (&str, &str)| {
        let expand = |text: &str| marked.get(text).cloned().unwrap_or_else(|| vec![text.into()]);
        let own = marked.get(name).cloned().unwrap_or_default();
        (name.to_owned(), texts.split('\t').flat_map(expand).chain(own).collect())
    };
    let all: Vec<_> =
        listed.lines().filter_map(|line| line.split_once('\t')).map(mistake).collect();
    let is_known = |key: &String| key.contains(' ') || all.iter().any(|(name, _)| name == key);
    assert!(all.len() >= 70 && marked.keys().all(is_known));
    all
}

/// With several numbers of threads, and several orders of the streams' work.
fn machines(mistake: &str) -> impl Iterator<Item = Machine> {
    let card = if mistake.starts_with("hopper") { "sm_90" } else { "" };
    [("1", ""), ("2", "1"), ("3", "2"), ("8", "3"), ("8", "")].into_iter().map(
        move |(threads, seed)| {
            let machine = Machine::bare()
                .env("CUDA_SAMPLES_EMULATOR_CARD", card)
                .env("CUDA_SAMPLES_EMULATOR_DEVICES", "3")
                .env("CUDA_SAMPLES_EMULATOR_PEERS", "0+1");
            machine.env("RAYON_NUM_THREADS", threads).env("CUDA_SAMPLES_EMULATOR_SEED", seed)
        },
    )
}

#[test]
fn each_is_reported_at_its_lines() {
    let mut missed = Vec::new();
    for (name, texts) in mistakes() {
        let runs = machines(&name).map(|it| it.run(&format!("mistakes --name={name} --sanitize")));
        missed.extend(runs.into_iter().find_map(|ended| {
            let lacking = texts.iter().find(|text| !ended.stderr.contains(*text));
            let is_missed = lacking.is_some() || ended.code != Some(1);
            is_missed.then(|| format!("{name} lacks {lacking:?}:\n{}", ended.stderr))
        }));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn no_twin_is_reported() {
    let mut accused = Vec::new();
    for (name, _) in mistakes() {
        let runs =
            machines(&name).map(|it| it.run(&format!("mistakes --name={name} --fixed --sanitize")));
        let failed = runs.into_iter().find(|ended| ended.code != Some(0));
        accused.extend(failed.map(|ended| format!("{name}:\n{}", ended.stderr)));
    }
    assert!(accused.is_empty(), "{}", accused.join("\n"));
}

#[test]
fn without_the_sanitizer_a_missing_wait_gives_a_wrong_result() {
    for name in [
        "read-after-write",
        "write-after-read",
        "write-after-write",
        "event-too-early",
        "non-blocking-stream",
        "upload-in-another-stream",
        "missing-edge",
        "read-before-download",
        "write-before-upload",
    ] {
        let line = format!("mistakes --name={name} --device=cpu");
        Machine::bare().run(&line).exits(1).complains("expected");
        Machine::bare().run(&format!("{line} --fixed")).exits(0);
    }
}

#[test]
fn a_seed_chooses_among_the_orders_that_a_gpu_may_take() {
    let verdicts = || -> Vec<_> {
        let seeded =
            |seed: u32| Machine::bare().env("CUDA_SAMPLES_EMULATOR_SEED", &seed.to_string());
        (0..16)
            .map(|seed| seeded(seed).run("mistakes --name=read-after-write --device=cpu").code)
            .collect()
    };
    let first = verdicts();
    assert!(first.contains(&Some(0)) && first.contains(&Some(1)), "{first:?}");
    assert_eq!(first, verdicts());
}
