//! softmax, layerNorm and flashAttention on files whose answers are known.

use std::fs;
use tests::{Ended, Machine};

fn run(files: &[(&str, &str)], line: &str) -> (Ended, Vec<f64>) {
    let machine = files.iter().fold(Machine::bare(), |it, (name, text)| it.file(name, text));
    let mut command = machine.command(&format!("{line} --sanitize --output=out.txt"));
    let ended = Ended::of(command.current_dir(machine.path("")));
    let written = fs::read_to_string(machine.path("out.txt")).unwrap_or_default();
    (ended, written.split_whitespace().map(|it| it.parse().unwrap()).collect())
}

#[track_caller]
fn gives(files: &[(&str, &str)], line: &str, expected: &[f64], tolerance: f64) {
    let (ended, got) = run(files, line);
    ended.exits(0);
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance || a.is_nan() && b.is_nan();
    assert!(
        got.len() == expected.len() && got.iter().zip(expected).all(is_close),
        "{line}: {got:?}"
    );
}

#[test]
fn softmax_takes_masks_and_large_logits() {
    let logits =
        [("x.csv", "1000,1000,-inf\n-inf,0,1.0986123\n-inf,-inf,-inf\n1,nan,2\n1,inf,2\n")];
    let expected = [&[0.5, 0.5, 0.0, 0.0, 0.25, 0.75][..], &[f64::NAN; 9]].concat();
    for step in ["passes", "online", "fused"] {
        gives(&logits, &format!("softmax --input=x.csv --kernel={step}"), &expected, 1e-6);
    }
    gives(&[("x.txt", "7\n7\n7\n7\n")], "softmax --input=x.txt", &[0.25; 4], 1e-6);
}

#[test]
fn the_norms_take_weights_and_biases() {
    let files = [
        ("x.csv", "1,7\n5,5\n"),
        ("w.txt", "2\n3\n"),
        ("b.txt", "0\n1\n"),
        ("long.txt", "1\n2\n3\n"),
    ];
    for element in ["f32", "bf16"] {
        let line = format!("layerNorm --input=x.csv --weight=w.txt --type={element} --kernel=all");
        gives(&files, &format!("{line} --bias=b.txt"), &[-2.0, 4.0, 0.0, 1.0], 1e-5);
        gives(&files, &format!("{line} --rms"), &[0.4, 4.2, 2.0, 3.0], 0.02);
    }
    run(&files, "layerNorm --input=x.csv --bias=long.txt")
        .0
        .exits(1)
        .complains("it has 3 numbers, and a row has 2");
    for wrong in ["1,nan\n", "1,-inf\n", "1,1e20\n"] {
        let files = [("x.csv", &*format!("1,2\n{wrong}"))];
        run(&files, "layerNorm --input=x.csv")
            .0
            .exits(1)
            .complains("line 2, column 2: ")
            .complains("is not within 1e14 of 0");
    }
}

#[test]
fn equal_keys_give_the_mean_of_the_values_that_are_seen() {
    let rows = |values: &[f64]| {
        String::from_iter(values.iter().map(|it| format!("{it} ").repeat(64) + "\n"))
    };
    let (q, k, v) = (rows(&[1.0, -3.0]), rows(&[2.0; 3]), rows(&[1.0, 3.0, 8.0]));
    let files = [("q.txt", &*q), ("k.txt", &*k), ("v.txt", &*v), ("big.txt", &*rows(&[1e4]))];
    let line = "flashAttention --inputK=k.txt --inputV=v.txt";
    for step in ["naive", "tiled", "tensor"] {
        let line = format!("{line} --inputQ=q.txt --kernel={step}");
        gives(&files, &line, &[4.0; 128], 0.0);
        gives(&files, &format!("{line} --causal"), &[[2.0; 64], [4.0; 64]].concat(), 0.0);
    }
    run(&files, &format!("{line} --inputQ=big.txt"))
        .0
        .exits(1)
        .complains("could give a logit of 1.6e5");
    run(&files, "flashAttention --inputQ=q.txt --inputK=k.txt --inputV=q.txt")
        .0
        .exits(1)
        .complains("it is [2, 64], and K is [3, 64]");
}
