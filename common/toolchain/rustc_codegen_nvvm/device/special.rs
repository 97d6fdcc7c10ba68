//! The libdevice functions that `libm` lacks. The `f32` forms round the `f64` results.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};
use libm::{cos, erf, erfc, exp, fma, log, rint, sin};
use paste::paste;

macro_rules! for_both_types {
    ($($name:ident($x:ident) = $body:expr;)*) => {
        paste! { export! {$(
            [<__nv_ $name>]($x: f64) -> f64 = $body;
            [<__nv_ $name f>]($x: f32) -> f32 = [<__nv_ $name>]($x as f64) as f32;
        )*}}
    };
}

for_both_types! {
    sinpi(x) = sin_cos_pi(x).0;
    cospi(x) = sin_cos_pi(x).1;
    erfcx(x) = scaled_erfc(x);
    erfcinv(y) = inverse_erfc(y);
    erfinv(y) = if y.abs() < 0.5 { small_inverse_erf(y) } else { inverse_erfc(1.0 - y.abs()).copysign(y) };
    normcdf(x) = 0.5 * erfc(-x * FRAC_1_SQRT_2);
    normcdfinv(p) = -SQRT_2 * inverse_erfc(2.0 * p);
}

export! {
    __nv_sincospi(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = sin_cos_pi(x);
    __nv_sincospif(x: f32, sin: *mut f32, cos: *mut f32) = {
        let wide = sin_cos_pi(x as f64);
        (*sin, *cos) = (wide.0 as f32, wide.1 as f32)
    };
}

/// Whole quarter turns come off exactly, before π can round them.
fn sin_cos_pi(x: f64) -> (f64, f64) {
    let x = x - 2.0 * rint(0.5 * x);
    let quarters = rint(2.0 * x);
    let angle = PI * (x - 0.5 * quarters);
    let (sin, cos) = (sin(angle), cos(angle));
    match quarters as i32 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// exp(x²) erfc(x).
fn scaled_erfc(x: f64) -> f64 {
    if x < -27.0 {
        f64::INFINITY
    } else if x < 10.0 {
        // The square's rounding error would be magnified a hundredfold, so it is put back.
        let square = x * x;
        exp(square) * (1.0 + fma(x, x, -square)) * erfc(x)
    } else {
        // Laplace's continued fraction.
        0.5 * FRAC_2_SQRT_PI / (1..=16).rev().fold(x, |tail, k| x + 0.5 * k as f64 / tail)
    }
}

/// Newton's method, for |y| up to a half.
fn small_inverse_erf(y: f64) -> f64 {
    (0..5).fold(y / FRAC_2_SQRT_PI, |x, _| x - (erf(x) - y) * exp(x * x) / FRAC_2_SQRT_PI)
}

fn inverse_erfc(y: f64) -> f64 {
    if y > 1.5 {
        -inverse_erfc_tail(2.0 - y)
    } else if y >= 0.5 {
        small_inverse_erf(1.0 - y)
    } else {
        inverse_erfc_tail(y)
    }
}

/// Newton's method on ln erfc, which neither underflows nor bends much.
fn inverse_erfc_tail(y: f64) -> f64 {
    if y == 0.0 {
        return f64::INFINITY;
    }
    let target = log(y);
    (0..6).fold(libm::sqrt(-target), |x, _| {
        let scaled = scaled_erfc(x);
        x + (log(scaled) - x * x - target) * scaled / FRAC_2_SQRT_PI
    })
}
