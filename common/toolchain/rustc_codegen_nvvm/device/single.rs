//! `exp`, `sin` and `cos` with no `f64` in them, of which most GPUs have one unit for 32 or 64 `f32` ones.
//! The `libm` crate's `logf` and `powf` are free of it already.

use core::{
    f32::consts::{FRAC_2_PI, FRAC_PI_2, LOG2_E},
    intrinsics::{fmaf32 as fma, round_ties_even_f32 as nearest},
};

export! {
    __nv_expf(x: f32) -> f32 = exp(x);
    __nv_sinf(x: f32) -> f32 = sin_cos(x).0;
    __nv_cosf(x: f32) -> f32 = sin_cos(x).1;
    __nv_sincosf(x: f32, sin: *mut f32, cos: *mut f32) = (*sin, *cos) = sin_cos(x);
}

/// Taylor's series, by Horner's rule.
#[inline(always)]
fn series<const N: usize>(x: f32, highest_first: [f32; N]) -> f32 {
    highest_first[1..].iter().fold(highest_first[0], |sum, &term| fma(sum, x, term))
}

/// 2^n e^r, where r is at most half of ln 2.
fn exp(x: f32) -> f32 {
    // ln 2 as the sum of two numbers.
    const LN_2: [f32; 2] = [0.693_147_2, -1.904_654_2e-9];
    // Beyond these the result is 0 or infinite. A NaN goes through.
    let x = if x < -105.0 {
        -105.0
    } else if x > 89.0 {
        89.0
    } else {
        x
    };
    let n = nearest(x * LOG2_E);
    let r = fma(n, -LN_2[1], fma(n, -LN_2[0], x));
    let near_one =
        series(r, [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    // In two halves, because 2^n itself may be out of range.
    let (n, power_of_two) = (n as i32, |n: i32| f32::from_bits(((n + 127) as u32) << 23));
    near_one * power_of_two(n >> 1) * power_of_two(n - (n >> 1))
}

fn sin_cos(x: f32) -> (f32, f32) {
    let (quarters, angle) = if x.abs() < 1e4 { reduce(x) } else { reduce_large(x) };
    let square = angle * angle;
    let odd = series(square, [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0]);
    let sin = if x == 0.0 { x } else { fma(odd * square, angle, angle) };
    let cos =
        series(square, [-1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// π/2 as the sum of three numbers.
const QUARTER_TURN: [f32; 3] = [FRAC_PI_2, -4.371_139e-8, -1.715_124_5e-15];

/// The nearest whole number of quarter turns, and the angle that is left.
#[inline(always)]
fn reduce(x: f32) -> (i32, f32) {
    let quarters = nearest(x * FRAC_2_PI);
    (quarters as i32, QUARTER_TURN.iter().fold(x, |left, &part| fma(quarters, -part, left)))
}

/// The same by Payne and Hanek's method: of x 2/π, only the bits around the point are computed.
#[inline(never)]
fn reduce_large(x: f32) -> (i32, f32) {
    /// The bits of 2/π, after a word of zeros.
    static BITS: [u32; 8] = [
        0,
        0xa2f9_836e,
        0x4e44_1529,
        0xfc27_57d1,
        0xf534_ddc0,
        0xdb62_9599,
        0x3c43_9041,
        0xfe51_63ab,
    ];
    if !x.is_finite() {
        return (0, f32::NAN);
    }
    // x is the mantissa times 2^(exponent - 150). Earlier bits of 2/π would only add whole turns.
    let (mantissa, exponent) = (x.to_bits() & 0x7f_ffff | 0x80_0000, x.to_bits() >> 23 & 0xff);
    let (word, skipped) = ((exponent - 120) as usize / 32, (exponent - 120) % 32);
    let window =
        (0..4).fold(0u128, |bits, i| bits << 32 | u128::from(BITS[(word + i) % 8])) << skipped;
    // Two bits of quarter turns, and 62 of their fraction.
    let turns = ((window >> 32).wrapping_mul(mantissa.into()) >> 32) as u64;
    let (quarters, fraction) =
        ((turns.wrapping_add(1 << 61) >> 62) as i32, (turns << 2) as i64 >> 2);
    let high = fraction as f32;
    let low = (fraction - high as i64) as f32;
    let angle = fma(high, QUARTER_TURN[0], fma(high, QUARTER_TURN[1], low * QUARTER_TURN[0]))
        / (1u64 << 62) as f32;
    if x < 0.0 { (-quarters, -angle) } else { (quarters, angle) }
}
