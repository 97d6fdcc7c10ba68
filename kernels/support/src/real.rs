//! Arithmetic that is written once for `f32` and `f64`.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use cuda_std::GpuFloat;
use cust_core::DeviceCopy;

/// `a * b + c` with one rounding, the same on the GPU and on the host.
///
/// The compiler may fuse the plain expression on the GPU, but never does on the host.
#[inline(always)]
pub fn fma<T: GpuFloat>(a: T, b: T, c: T) -> T {
    a.mul_add(b, c)
}

/// `f32` or `f64`.
pub trait Real:
    GpuFloat
    + DeviceCopy
    + crate::Pod
    + Default
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The gap between 1 and the next number.
    const EPSILON: Self;

    /// Reads the top bits of `fraction` as a number strictly between 0 and 1.
    ///
    /// The interval is cut into cells of width `EPSILON`, and the result is the middle of one, so
    /// uniform bits give a mean of exactly a half.
    fn from_fraction(fraction: u64) -> Self;
}

macro_rules! real {
    ($float:ident $bits:ident) => {
        impl Real for $float {
            const EPSILON: Self = $float::EPSILON;

            #[inline(always)]
            fn from_fraction(fraction: u64) -> Self {
                // As the mantissa of a number from 1 to 2, the bits need no conversion instruction.
                let mantissa = (fraction >> (65 - $float::MANTISSA_DIGITS)) as $bits;
                $float::from_bits($float::to_bits(1.0) | mantissa) - (1.0 - $float::EPSILON / 2.0)
            }
        }
    };
}

real!(f32 u32);
real!(f64 u64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_are_the_middles_of_their_cells() {
        assert_eq!(f32::from_fraction(0), f32::EPSILON / 2.0);
        assert_eq!(f32::from_fraction(u64::MAX), 1.0 - f32::EPSILON / 2.0);
        assert_eq!(f64::from_fraction(1 << 63), 0.5 + f64::EPSILON / 2.0);
        assert_eq!(f64::from_fraction(u64::MAX), 1.0 - f64::EPSILON / 2.0);
    }
}
