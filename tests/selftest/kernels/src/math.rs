//! Every method of `GpuFloat` and `FloatExt`, and a few of libdevice's functions.

use crate::{emit, tid};
use cuda_std::{FloatExt, GpuFloat, intrinsics, kernel};
use support::Real;

macro_rules! methods {
    ($names:ident, $function:ident<$bound:path>($x:ident, $y:ident): $($method:ident $arguments:tt $(.$field:tt)?),*) => {
        /// The methods, in the order of the results.
        pub const $names: &[&str] = &[$(concat!(stringify!($method) $(, ".", stringify!($field))?)),*];

        /// Applies each method.
        pub fn $function<T: Real + $bound>($x: T, $y: T) -> [T; $names.len()] {
            [$($x.$method $arguments $(.$field)?),*]
        }
    };
}

methods! {
    STANDARD, standard<GpuFloat>(x, y):
    floor(), ceil(), round(), trunc(), fract(), abs(), signum(), copysign(y), mul_add(y, y),
    div_euclid(y), rem_euclid(y), powi(-3), powf(y), sqrt(), exp(), exp2(), ln(), log(y), log2(),
    log10(), cbrt(), hypot(y), sin(), cos(), tan(), asin(), acos(), atan(), atan2(y), sin_cos().0,
    sin_cos().1, exp_m1(), ln_1p(), sinh(), cosh(), tanh(), asinh(), acosh(), atanh()
}

methods! {
    EXTENDED, extended<FloatExt>(x, _y):
    cospi(), sinpi(), sincospi().0, error_function(), complementary_error_function(),
    inv_complementary_error_function(), scaled_complementary_error_function(), frexp().0, j0(), j1(),
    jn(2), y0(), y1(), yn(2), ldexp(3), scale_by_n(-2), log_gamma(), gamma(), log1p(), norm_cdf(),
    inv_norm_cdf(), rcbrt(), saturate()
}

/// [`standard`] of this thread's pair.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn standard_methods<T: Real>(pairs: &[[T; 2]], out: *mut T) {
    emit(out, standard(pairs[tid()][0], pairs[tid()][1]));
}

/// [`extended`] of this thread's number.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn extended_methods<T: Real + FloatExt>(numbers: &[T], out: *mut T) {
    emit(out, extended(numbers[tid()], numbers[tid()]));
}

/// One of each family of `cuda_std::intrinsics`.
#[kernel]
pub unsafe fn libdevice(one: f32, three: f32, out: *mut f64) {
    use intrinsics::*;
    let singles =
        [fdiv_rd(one, three), fdiv_ru(one, three), fast_expf(one), fast_sinf(one), rsqrtf(three)];
    let integers =
        [float2int_rd(-one / three), ffs(three as i32 * 8), byte_perm(0x0403_0201, 0, 0x4401)];
    let ([a, b, c, d, e], [f, g, h]) = (singles.map(f64::from), integers.map(f64::from));
    emit(out, [a, b, c, d, e, f, g, h, dadd_ru(one.into(), 1e-30)]);
}

/// The accurate and the fast form of `exp`, `ln`, `sin`, `cos`, `powf` or `rsqrt`, for each pair.
#[kernel]
pub unsafe fn single_precision(function: u32, pairs: &[[f32; 2]], out: *mut [f32; 2]) {
    use support::{fast, grid};
    for at in grid::stride(pairs.len()) {
        let [x, y] = pairs[at];
        let both = match function {
            0 => [GpuFloat::exp(x), fast::exp(x)],
            1 => [GpuFloat::ln(x), fast::ln(x)],
            2 => [GpuFloat::sin(x), fast::sin(x)],
            3 => [GpuFloat::cos(x), fast::cos(x)],
            4 => [GpuFloat::powf(x, y), fast::powf(x, y)],
            _ => [1.0 / GpuFloat::sqrt(x), fast::rsqrt(x)],
        };
        // SAFETY: `out` is as long as `pairs`, and the place is this thread's.
        unsafe { out.add(at).write(both) };
    }
}
