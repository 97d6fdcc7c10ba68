//! libdevice's everyday mathematics: one instruction where the GPU has one, else the `libm` crate.

use core::{f32::consts, intrinsics as hardware};
use paste::paste;

/// Defines `__nv_NAME` for `f64` and `__nv_NAMEf` for `f32` as `libm`'s functions of those names.
macro_rules! from_libm {
    ($($($name:ident)* : $arguments:tt;)*) => { $($(from_libm!(@one $name $arguments);)*)* };
    (@one $name:ident ($($argument:ident),*)) => {
        paste! { export! {
            [<__nv_ $name>]($($argument: f64),*) -> f64 = libm::$name($($argument),*);
            [<__nv_ $name f>]($($argument: f32),*) -> f32 = libm::[<$name f>]($($argument),*);
        }}
    };
}

from_libm! {
    tan asin acos atan sinh cosh tanh asinh acosh atanh: (x);
    exp2 exp10 expm1 log log2 log10 log1p cbrt: (x);
    erf erfc lgamma tgamma j0 j1 y0 y1: (x);
    atan2 fdim fmod hypot nextafter pow remainder: (x, y);
}

// Their `f32` forms are in `single`.
export! {
    __nv_exp(x: f64) -> f64 = libm::exp(x);
    __nv_sin(x: f64) -> f64 = libm::sin(x);
    __nv_cos(x: f64) -> f64 = libm::cos(x);
    __nv_sincos(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = libm::sincos(x);
}

/// What is written the same way for both types. `$f` is libdevice's suffix for the type.
macro_rules! for_type {
    ($ty:ident $($f:ident)?) => {
        paste! { export! {
            [<__nv_sqrt $($f)?>](x: $ty) -> $ty = hardware::[<sqrt $ty>](x);
            [<__nv_floor $($f)?>](x: $ty) -> $ty = hardware::[<floor $ty>](x);
            [<__nv_ceil $($f)?>](x: $ty) -> $ty = hardware::[<ceil $ty>](x);
            [<__nv_trunc $($f)?>](x: $ty) -> $ty = hardware::[<trunc $ty>](x);
            [<__nv_rint $($f)?>](x: $ty) -> $ty = hardware::[<round_ties_even_ $ty>](x);
            [<__nv_nearbyint $($f)?>](x: $ty) -> $ty = [<__nv_rint $($f)?>](x);
            // Adding the largest number below a half carries exactly the halves and above.
            [<__nv_round $($f)?>](x: $ty) -> $ty =
                hardware::[<trunc $ty>](x + (0.5 as $ty).next_down().copysign(x));
            [<__nv_llrint $($f)?>](x: $ty) -> i64 = [<__nv_rint $($f)?>](x) as i64;
            [<__nv_llround $($f)?>](x: $ty) -> i64 = [<__nv_round $($f)?>](x) as i64;
            [<__nv_fma $($f)?>](a: $ty, b: $ty, c: $ty) -> $ty = hardware::[<fma $ty>](a, b, c);
            [<__nv_fabs $($f)?>](x: $ty) -> $ty = x.abs();
            [<__nv_copysign $($f)?>](x: $ty, sign: $ty) -> $ty = x.copysign(sign);
            [<__nv_fmin $($f)?>](x: $ty, y: $ty) -> $ty = x.min(y);
            [<__nv_fmax $($f)?>](x: $ty, y: $ty) -> $ty = x.max(y);
            [<__nv_nan $($f)?>](tag: *mut i8) -> $ty = $ty::NAN;
            [<__nv_rcbrt $($f)?>](x: $ty) -> $ty = 1.0 / libm::[<cbrt $($f)?>](x);
            [<__nv_powi $($f)?>](x: $ty, n: i32) -> $ty = power(x as f64, n) as $ty;
            [<__nv_jn $($f)?>](n: i32, x: $ty) -> $ty = libm::[<jn $($f)?>](n, x);
            [<__nv_yn $($f)?>](n: i32, x: $ty) -> $ty = libm::[<yn $($f)?>](n, x);
            [<__nv_ldexp $($f)?>](x: $ty, n: i32) -> $ty = libm::[<ldexp $($f)?>](x, n);
            [<__nv_scalbn $($f)?>](x: $ty, n: i32) -> $ty = libm::[<scalbn $($f)?>](x, n);
            [<__nv_ilogb $($f)?>](x: $ty) -> i32 = libm::[<ilogb $($f)?>](x);
            [<__nv_logb $($f)?>](x: $ty) -> $ty = match x {
                0.0 => $ty::NEG_INFINITY,
                _ if x.is_finite() => libm::[<ilogb $($f)?>](x) as $ty,
                _ => x.abs(),
            };
            [<__nv_frexp $($f)?>](x: $ty, exponent: *mut i32) -> $ty =
                keep_first(libm::[<frexp $($f)?>](x), exponent);
            [<__nv_modf $($f)?>](x: $ty, whole: *mut $ty) -> $ty =
                keep_first(libm::[<modf $($f)?>](x), whole);
            [<__nv_remquo $($f)?>](x: $ty, y: $ty, quotient: *mut i32) -> $ty =
                keep_first(libm::[<remquo $($f)?>](x, y), quotient);
        }}
    };
}

for_type!(f32 f);
for_type!(f64);

unsafe fn keep_first<A, B>((first, second): (A, B), place: *mut B) -> A {
    place.write(second);
    first
}

/// By repeated squaring, so that a constant exponent becomes a few multiplications.
#[inline(always)]
fn power(mut base: f64, exponent: i32) -> f64 {
    let (mut result, mut bits) = (1.0, exponent.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            result *= base;
        }
        base *= base;
        bits >>= 1;
    }
    if exponent < 0 { 1.0 / result } else { result }
}

macro_rules! approximate {
    ($instruction:literal, $($operand:expr),*) => {{
        let result: f32;
        asm!($instruction, out(reg32) result, $(in(reg32) $operand,)* options(pure, nomem, nostack));
        result
    }};
}

export! {
    __nv_rsqrt(x: f64) -> f64 = 1.0 / hardware::sqrtf64(x);
    __nv_rsqrtf(x: f32) -> f32 = approximate!("rsqrt.approx.f32 {}, {};", x);
    __nv_frsqrt_rn(x: f32) -> f32 = __nv_rsqrt(x as f64) as f32;
    __nv_saturatef(x: f32) -> f32 = x.max(0.0).min(1.0);
    __nv_fast_sinf(x: f32) -> f32 = approximate!("sin.approx.f32 {}, {};", x);
    __nv_fast_cosf(x: f32) -> f32 = approximate!("cos.approx.f32 {}, {};", x);
    __nv_fast_log2f(x: f32) -> f32 = approximate!("lg2.approx.f32 {}, {};", x);
    __nv_fast_fdividef(x: f32, y: f32) -> f32 = approximate!("div.approx.f32 {}, {}, {};", x, y);
    __nv_fast_tanf(x: f32) -> f32 = __nv_fast_fdividef(__nv_fast_sinf(x), __nv_fast_cosf(x));
    __nv_fast_sincosf(x: f32, sin: *mut f32, cos: *mut f32) =
        (*sin, *cos) = (__nv_fast_sinf(x), __nv_fast_cosf(x));
    __nv_fast_logf(x: f32) -> f32 = __nv_fast_log2f(x) * consts::LN_2;
    __nv_fast_log10f(x: f32) -> f32 = __nv_fast_log2f(x) * consts::LOG10_2;
    __nv_fast_expf(x: f32) -> f32 = fast_exp2(x * consts::LOG2_E);
    __nv_fast_exp10f(x: f32) -> f32 = fast_exp2(x * consts::LOG2_10);
    __nv_fast_powf(x: f32, y: f32) -> f32 = fast_exp2(y * __nv_fast_log2f(x));
}

unsafe fn fast_exp2(x: f32) -> f32 {
    approximate!("ex2.approx.f32 {}, {};", x)
}
