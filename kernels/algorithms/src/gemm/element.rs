//! The types that are multiplied, and those that their products are added in.

use crate::op::Number;
use bytemuck::Pod;
use support::mma::{Fp8, Tf32, bf16, f16};

/// The type of A and B.
pub trait Element: Pod {
    /// The type of C, `alpha` and `beta`.
    type Sum: Accumulator;
    fn widen(self) -> Self::Sum;
}

/// `f32`, `f64`, or `i32`, which wraps.
pub trait Accumulator: Number + Default {
    const ONE: Self;
    const IS_FLOAT: bool;
    /// `self + a * b`, with one rounding.
    fn add_product(self, a: Self, b: Self) -> Self;
}

macro_rules! accumulators {
    ($($ty:ty: $multiply_add:expr;)*) => {$(
        impl Accumulator for $ty {
            const ONE: Self = 1 as Self;
            const IS_FLOAT: bool = 0.5 as Self > 0 as Self;

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                $multiply_add(a, b, self)
            }
        }
    )*};
}

accumulators! {
    f32: support::fma;
    f64: support::fma;
    i32: |a: i32, b, sum| a.wrapping_mul(b).wrapping_add(sum);
}

macro_rules! elements {
    ($($ty:ty => $sum:ty: $widen:expr;)*) => {$(
        impl Element for $ty {
            type Sum = $sum;

            #[inline(always)]
            fn widen(self) -> $sum {
                $widen(self)
            }
        }
    )*};
}

elements! {
    f32 => f32: f32::from;
    f64 => f64: f64::from;
    f16 => f32: f16::to_f32;
    bf16 => f32: |it: bf16| f32::from_bits(u32::from(it.to_bits()) << 16);
    // The bits that the tensor cores use, so that a result does not depend on the kernel.
    Tf32 => f32: |it| f32::from_bits(bytemuck::cast::<Tf32, u32>(it) & !0x1fff);
    Fp8 => f32: Fp8::to_f32;
    i8 => i32: i32::from;
}
