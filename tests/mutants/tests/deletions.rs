//! No wait, event, edge or barrier that these samples need can be deleted unnoticed.

use matrix_mul_kernels::{Shape, tiled::tiled};
use sdk::runtime::{Gpu, Result, kernel, launch};
use std::process::Command;
use tests::{Ended, Machine, ptx};

#[test]
fn a_sample_fails_without_any_one_of_its_waits() {
    let run = |name: &str| {
        let mut mutant = Command::new(env!("CARGO_BIN_EXE_mutants"));
        Ended::of(
            Machine::bare().env("MUTANT", name).prepare(mutant.args(["--quick", "--sanitize"])),
        )
    };
    let listed = run("").stdout;
    assert_eq!(listed.lines().count(), 10);
    for name in listed.lines() {
        let is_whole = name.ends_with("_whole");
        run(name).exits(i32::from(!is_whole)).prints(if is_whole { "= PASS" } else { "= FAIL" });
    }
}

fn multiply(ptx: &str) -> Result<Vec<f32>> {
    let gpu = Gpu::emulated()?;
    let (module, ones, mut c) =
        (gpu.module(ptx)?, gpu.upload(&[1.0; 32 * 64])?, gpu.zeros(32 * 32)?);
    let (tiled, shape) = (kernel!(module, tiled)?, Shape { m: 32, n: 32, k: 64 });
    launch!(tiled<<<1, (32, 32)>>>(&ones, &ones, (&mut c, 32), shape))?;
    c.download()
}

#[test]
fn the_tiled_matrix_multiplication_fails_without_either_barrier() {
    let whole = ptx::module("matrix_mul");
    assert_eq!(multiply(&whole).unwrap(), [64.0; 32 * 32]);
    let start = whole.find(".entry tiled(").unwrap();
    let body = whole[start..].split("\n}\n").next().unwrap();
    let barriers: Vec<usize> = body.match_indices("bar.sync").map(|(at, _)| start + at).collect();
    assert_eq!(barriers.len(), 2);
    for at in barriers {
        let report =
            multiply(&format!("{}// {}", &whole[..at], &whole[at..])).unwrap_err().to_string();
        assert!(
            report.contains("a race in shared memory") && report.contains("tiled.rs:"),
            "{report}"
        );
    }
}
