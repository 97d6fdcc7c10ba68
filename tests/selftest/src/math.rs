//! The tests of mathematical functions, which may differ from the host's in their last bits.

use crate::{Rig, Test, features::output};
use cuda_std::FloatExt;
use cust::memory::{DeviceBuffer, bytemuck::Pod};
use sdk::{Error, kernel, launch};
use selftest_kernels::{THREADS, math};
use std::f64::consts::{E, PI, SQRT_2};
use support::Real;

pub const TESTS: &[Test] = &[
    ("GpuFloat for f32", standard::<f32>),
    ("GpuFloat for f64", standard::<f64>),
    ("FloatExt for f32", extended::<f32>),
    ("FloatExt for f64", extended::<f64>),
    ("libdevice", libdevice),
];

/// Halves, numbers too large for a naive `%` or `sin`, zeros, a subnormal, infinities and a NaN.
#[rustfmt::skip]
const EDGES: [f32; 16] = [
    0.0, -0.0, 0.5, -2.5, 0.499_999_97, 1.0, -1.0, 8.0, 8_388_609.0, 1e20, -3e9, 1e-40, 80.0,
    f32::INFINITY, f32::NEG_INFINITY, f32::NAN,
];

/// Compares `(what, got, expected)`, allowing `allowed(expected)` either way.
fn compare(
    values: impl Iterator<Item = (String, f64, f64)>,
    allowed: impl Fn(f64) -> f64,
) -> sdk::Result {
    let agree = |got: f64, expected: f64| match expected.is_finite() {
        true => (got - expected).abs() <= allowed(expected),
        false => got == expected || got.is_nan() && expected.is_nan(),
    };
    let wrong = values.filter(|&(_, got, expected)| !agree(got, expected));
    let wrong: Vec<_> = wrong
        .map(|(what, got, expected)| format!("{what} is {got:e}, expected {expected:e}"))
        .collect();
    if wrong.is_empty() { Ok(()) } else { Err(Error::new(wrong.join("\n  "))) }
}

fn standard<T: Real + Pod>(rig: &Rig) -> sdk::Result {
    let ordinary = (EDGES.len()..THREADS).map(|i| (i as f32 - 33.3) * 0.137);
    let pair = |(i, x)| [x, [1.7, -0.3, 3.0][i % 3]].map(T::from);
    let pairs: Vec<[T; 2]> = EDGES.into_iter().chain(ordinary).enumerate().map(pair).collect();
    let input = DeviceBuffer::from_slice(&pairs)?;
    let got = output!(rig, math::STANDARD.len(), math::standard_methods::<T>, &input);

    // On the host, each `GpuFloat` method is the standard library's, except for a faulty `log2`.
    let expected = pairs.iter().flat_map(|&[x, y]| {
        math::STANDARD.iter().zip(math::standard(x, y)).map(move |(&name, value)| {
            let (x, y): (f64, f64) = (x.into(), y.into());
            (format!("{name}({x:e}, {y:e})"), if name == "log2" { x.log2() } else { value.into() })
        })
    });
    let values = expected.zip(got).map(|((what, expected), got)| (what, got.into(), expected));
    compare(values, |expected| 4.0 * T::EPSILON.into() * expected.abs())
}

fn extended<T: Real + Pod + FloatExt>(rig: &Rig) -> sdk::Result {
    use libm::*;
    let numbers: Vec<T> = (1..=THREADS).map(|i| T::from((i * i) as f32 / 251.0)).collect();
    let input = DeviceBuffer::from_slice(&numbers)?;
    let got = output!(rig, math::EXTENDED.len(), math::extended_methods::<T>, &input);

    // The host has no inverses, so it searches. Neither function reaches `y` outside its range.
    let inverse = |falling: fn(f64) -> f64, y: f64, range: f64| {
        let halve = |(low, high): (f64, f64), _| match (low + high) / 2.0 {
            middle if falling(middle) > y => (middle, high),
            middle => (low, middle),
        };
        if y < range { (0..80).fold((-10.0, 10.0), halve).0 } else { f64::NAN }
    };
    let expected = numbers.iter().flat_map(|&x| {
        let x: f64 = x.into();
        #[rustfmt::skip]
        let row = [
            cos(PI * (x % 2.0)), sin(PI * (x % 2.0)), sin(PI * (x % 2.0)), erf(x), erfc(x),
            inverse(erfc, x, 2.0), exp(x * x) * (1.0 + fma(x, x, -x * x)) * erfc(x), frexp(x).0,
            j0(x), j1(x), jn(2, x), y0(x), y1(x), yn(2, x), x * 8.0, x / 4.0, lgamma(x), tgamma(x),
            log1p(x), erfc(-x / SQRT_2) / 2.0, -inverse(|z| erfc(z / SQRT_2) / 2.0, x, 1.0),
            1.0 / cbrt(x), x.min(1.0),
        ];
        math::EXTENDED.iter().zip(row).map(move |(name, value)| (format!("{name}({x})"), value))
    });
    let values = expected.zip(got).map(|((what, expected), got)| (what, got.into(), expected));
    // Several of these have zeros, near which only the absolute error is small.
    compare(values, |expected| 8.0 * T::EPSILON.into() * expected.abs().max(1.0))
}

fn libdevice(rig: &Rig) -> sdk::Result {
    let got = output!(rig, 9, math::libdevice, 1.0, 3.0);
    let above = 1.0f32 / 3.0;
    let exact = [
        (0, above.next_down().into()),
        (1, above.into()),
        (5, -1.0),
        (6, 4.0),
        (7, 258.0),
        (8, 1.0f64.next_up()),
    ];
    let approximate = [(2, E), (3, 1f64.sin()), (4, 3f64.sqrt().recip())];
    let at = |(column, expected): (usize, f64)| (format!("column {column}"), got[column], expected);
    compare(exact.into_iter().map(at), |_| 0.0)?;
    compare(approximate.into_iter().map(at), |_| 1e-6)
}
