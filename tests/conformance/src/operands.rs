//! The values that each form is tried on: every pair of edge cases, then seeded random ones.

use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub const CASES: usize = 2048;

/// The widths of a floating-point type's exponent and fraction.
pub fn float_layout(ty: &str) -> Option<(u32, u32)> {
    match ty.trim_end_matches("x2") {
        "f16" => Some((5, 10)),
        "bf16" => Some((8, 7)),
        "f32" => Some((8, 23)),
        "f64" => Some((11, 52)),
        _ => None,
    }
}

/// A type's size. `count` is a `u32` that holds a number of bits.
pub fn bits(ty: &str) -> u32 {
    match ty {
        "pred" => 1,
        "count" | "f16x2" | "bf16x2" => 32,
        _ => ty.trim_start_matches(char::is_alphabetic).parse().expect("a type"),
    }
}

fn edges(ty: &str) -> Vec<u64> {
    if let Some((exponent, fraction)) = float_layout(ty) {
        let (unit, bias) = (1u64 << fraction, (1u64 << (exponent - 1)) - 1);
        let (one, infinity, half) = (bias * unit, (2 * bias + 1) * unit, unit / 2);
        // 2^31 and 2^63, where conversions saturate, as far as the type reaches.
        let power = |power: u64| (bias + power.min(bias)) * unit;
        // A little under the least normal `f32`, and a number whose reciprocal is under the type's own.
        let nearly_normal = (bias - 126.min(bias - 1)) * unit - (unit >> 23).max(1);
        #[rustfmt::skip]
        let magnitudes = [
            0, 1, unit - 1, unit, nearly_normal, one - unit, one - 1, one, one + 1, one + half,
            one + unit + half / 2, power(31), power(63), infinity - 2 * unit + 1, infinity - 1,
            infinity, infinity + half, infinity + 1,
        ];
        return magnitudes
            .into_iter()
            .flat_map(|it| [it, it | 1 << (exponent + fraction)])
            .collect();
    }
    if ty == "count" {
        return vec![
            0,
            1,
            7,
            8,
            15,
            16,
            17,
            31,
            32,
            33,
            63,
            64,
            65,
            255,
            256,
            257,
            1 << 31,
            u32::MAX.into(),
        ];
    }
    let top = 1u64 << (bits(ty) - 1);
    let small = [
        0,
        1,
        2,
        7,
        127,
        128,
        255,
        256,
        0x7fff,
        0x8000,
        0x7f_ffff,
        0x80_0000,
        (1 << 24) + 1,
        top - 1,
        top,
    ];
    small.into_iter().flat_map(|it: u64| [it, it.wrapping_neg()]).collect()
}

fn random(ty: &str, rng: &mut impl Rng) -> u64 {
    let (any, edges) = (rng.next_u64(), edges(ty));
    match (float_layout(ty), rng.random_range(0..8)) {
        (_, 0) => edges[rng.random_range(0..edges.len())],
        (None, _) if ty == "count" => any % 70,
        (_, 1 | 2) => any,
        (None, 3 | 4) => any,
        (None, _) => (any.cast_signed() >> rng.random_range(0..64)).cast_unsigned(),
        // Close exponents make sums round and cancel. Tiny ones make products underflow.
        (Some((exponent, fraction)), choice) => {
            let bias = (1u64 << (exponent - 1)) - 1;
            let power = if choice == 3 { bias / 2 } else { bias } + rng.random_range(0..12) - 6;
            any & !((2 * bias + 1) << fraction) | power << fraction
        }
    }
}

/// Four words for each case. The recorded results depend on them, so `--seed` has no say.
pub fn generate(types: &[String]) -> Vec<[u64; 4]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let edges: Vec<Vec<u64>> = types.iter().take(2).map(|ty| edges(ty)).collect();
    let pairs: usize = edges.iter().map(Vec::len).product();
    let mut cases = vec![[0; 4]; CASES];
    for (number, case) in cases.iter_mut().enumerate() {
        for (column, ty) in types.iter().enumerate() {
            let value = match edges.get(column) {
                Some(own) if number < pairs => {
                    own[number / edges[..column].iter().map(Vec::len).product::<usize>()
                        % own.len()]
                }
                _ => random(ty, &mut rng),
            };
            let value = if ty.ends_with("x2") {
                random(ty, &mut rng) << 16 | value & 0xffff
            } else {
                value
            };
            case[column] = value & u64::MAX >> (64 - bits(ty));
        }
    }
    cases
}

/// Makes all NaNs of a type alike: their payloads are not compared.
pub fn without_payload(ty: &str, value: u64) -> u64 {
    let Some((exponent, fraction)) = float_layout(ty) else { return value };
    let magnitude = (1u64 << (exponent + fraction)) - 1;
    let one = |bits: u64| {
        if bits & magnitude > magnitude >> fraction << fraction { magnitude } else { bits }
    };
    if ty.ends_with("x2") { one(value >> 16) << 16 | one(value & 0xffff) } else { one(value) }
}

/// The number that a floating-point value stands for.
pub fn decode(ty: &str, bits: u64) -> f64 {
    let (exponent, fraction) = float_layout(ty).expect("a floating-point type");
    let (most, digits) =
        ((1 << exponent) - 1, (bits & ((1 << fraction) - 1)) as f64 / (1u64 << fraction) as f64);
    let magnitude = match (bits >> fraction) as i32 & most {
        power if power == most => {
            if digits == 0.0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        0 => digits * 2f64.powi(1 - most / 2),
        power => (1.0 + digits) * 2f64.powi(power - most / 2),
    };
    if bits >> (exponent + fraction) & 1 != 0 { -magnitude } else { magnitude }
}
