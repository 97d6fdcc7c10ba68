//! The hardware's approximations of `f32` functions: one or two instructions each, in place of dozens.
//!
//! They take subnormal numbers for zero. The toolchain's manual has their errors, and those of the
//! accurate forms in `cuda_std::GpuFloat`. On the host they are the accurate forms.

use core::f32::consts::{LN_2, LOG2_E};

macro_rules! instructions {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $instruction:literal, $on_host:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $name(x: f32) -> f32 {
            #[cfg(not(target_os = "cuda"))]
            return $on_host(x);

            #[cfg(target_os = "cuda")]
            {
                let result;
                // SAFETY: it only computes.
                unsafe {
                    core::arch::asm!(
                        concat!($instruction, ".approx.ftz.f32 {}, {};"),
                        out(reg32) result, in(reg32) x,
                        options(pure, nomem, nostack),
                    );
                }
                result
            }
        }
    )*};
}

instructions! {
    /// The sine. Its error is absolute, and grows outside -π to π.
    pub sin = "sin", cuda_std::GpuFloat::sin;
    /// The cosine, likewise.
    pub cos = "cos", cuda_std::GpuFloat::cos;
    /// 1 / √x.
    pub rsqrt = "rsqrt", |x| 1.0 / cuda_std::GpuFloat::sqrt(x);
    /// 1 / x.
    pub recip = "rcp", f32::recip;
    pub(crate) exp2 = "ex2", cuda_std::GpuFloat::exp2;
    log2 = "lg2", |x| cuda_std::GpuFloat::ln(x) * LOG2_E;
}

/// e^x. Its error grows with x.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The natural logarithm. Near 1 its error is absolute.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// x^y, for a positive x.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}
