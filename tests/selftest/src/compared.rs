//! The tests that run a function as a kernel and on the host.

use crate::{Rig, Test, features::output};
use cust::memory::DeviceBuffer;
use sdk::{check, kernel, launch};
use selftest_kernels::{Case, THREADS, float_bits, indices, orderings, recursion, unusual};

pub const TESTS: &[Test] = &[
    ("indices that wrap", indices),
    ("128-bit casts and unusual statics", unusual),
    ("the bits of floats", float_bits),
    ("atomics on the stack", on_the_stack),
    ("long sorts and deep recursion", recursion),
    ("a barrier after recursion", barrier_after_recursion),
];

/// A pair for each thread: some whose results are known, then ones of every length.
fn arguments() -> Vec<[u64; 2]> {
    let known = [[0, 0], [30, 0], [255, 0], [1, 0], [1, 5], [1, 255], [!0, !0], [1 << 63, 1]];
    let scrambled = |i: u64| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (i * 7 % 64);
    known
        .into_iter()
        .chain((1..).map(|i| [scrambled(i), scrambled(i + 99)]))
        .take(THREADS)
        .collect()
}

fn agree(cases: &[Case], got: &[u64]) -> sdk::Result {
    for (column, (name, case)) in cases.iter().enumerate() {
        let got: Vec<u64> = got.chunks(cases.len()).map(|row| row[column]).collect();
        let expected: Vec<u64> = arguments().into_iter().map(|[a, b]| case(a, b)).collect();
        check::equal(name, &got, &expected)?;
    }
    Ok(())
}

fn indices(rig: &Rig) -> sdk::Result {
    let (arguments, columns) = (DeviceBuffer::from_slice(&arguments())?, indices::CASES.len());
    let got = output!(rig, columns, indices::indices, &arguments);
    let known = [got[0], got[columns + 1], got[columns + 2], got[2 * columns + 1]];
    check::equal("the known results", &known, &[63, 158_002, 158_002, 127_227])?;
    agree(indices::CASES, &got)
}

fn unusual(rig: &Rig) -> sdk::Result {
    let arguments = DeviceBuffer::from_slice(&arguments())?;
    agree(unusual::CASES, &output!(rig, unusual::CASES.len(), unusual::unusual, &arguments))
}

fn float_bits(rig: &Rig) -> sdk::Result {
    let arguments = DeviceBuffer::from_slice(&arguments())?;
    let got = output!(rig, float_bits::CASES.len(), float_bits::float_bits, &arguments);
    agree(float_bits::CASES, &got)
}

fn on_the_stack(rig: &Rig) -> sdk::Result {
    let (arguments, columns) = (DeviceBuffer::from_slice(&arguments())?, orderings::CASES.len());
    agree(orderings::CASES, &output!(rig, columns, orderings::on_the_stack, &arguments))
}

fn recursion(rig: &Rig) -> sdk::Result {
    let (arguments, columns) = (DeviceBuffer::from_slice(&arguments())?, recursion::CASES.len());
    agree(recursion::CASES, &output!(rig, columns, recursion::recursion, &arguments))
}

fn barrier_after_recursion(rig: &Rig) -> sdk::Result {
    let of_neighbour =
        |tid: u64| if tid % 2 == 1 { tid - 1 } else { recursion::thirty_levels(tid + 1, 0) };
    let expected: Vec<u64> = (0..THREADS as u64).map(of_neighbour).collect();
    check::equal("the values", &output!(rig, 1, recursion::exchange_after_recursion), &expected)
}
