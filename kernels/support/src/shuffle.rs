//! Cuts values into the 32-bit words that a warp shuffle moves.

use crate::Unroll;
use core::num::Wrapping;
use cuda_std::{bf16, f16};

/// A value that can travel between lanes: a number, a `bool`, or an array or tuple of such values.
pub trait Shuffle: Copy {
    /// No fewer than `map_words` exchanges.
    #[doc(hidden)]
    const WORDS: usize = size_of::<Self>();

    #[doc(hidden)]
    fn map_words(self, exchange: impl Fn(u32) -> u32) -> Self;
}

macro_rules! scalars {
    ($($($ty:ty),+: |$value:ident, $exchange:ident| $body:expr;)*) => {$($(
        impl Shuffle for $ty {
            const WORDS: usize = size_of::<Self>().div_ceil(4);

            #[inline(always)]
            fn map_words(self, $exchange: impl Fn(u32) -> u32) -> Self {
                let $value = self;
                $body
            }
        }
    )+)*};
}

scalars! {
    u32: |value, exchange| exchange(value);
    u8, i8, u16, i16, i32: |value, exchange| exchange(value as u32) as Self;
    bool: |value, exchange| exchange(value.into()) != 0;
    Wrapping<u32>: |value, exchange| Wrapping(exchange(value.0));
    u64: |value, exchange| u64::from(exchange((value >> 32) as u32)) << 32 | u64::from(exchange(value as u32));
    i64, usize, isize: |value, exchange| (value as u64).map_words(exchange) as Self;
    f16, bf16, f32, f64: |value, exchange| Self::from_bits(value.to_bits().map_words(exchange));
}

impl<T: Shuffle, const N: usize> Shuffle for [T; N] {
    const WORDS: usize = N * T::WORDS;

    #[inline(always)]
    fn map_words(mut self, exchange: impl Fn(u32) -> u32) -> Self {
        for i in (0..N).unroll() {
            self[i] = self[i].map_words(&exchange);
        }
        self
    }
}

macro_rules! tuples {
    ($(($($field:tt: $ty:ident),+))*) => {$(
        impl<$($ty: Shuffle),+> Shuffle for ($($ty,)+) {
            const WORDS: usize = 0 $(+ $ty::WORDS)+;

            #[inline(always)]
            fn map_words(self, exchange: impl Fn(u32) -> u32) -> Self {
                ($(self.$field.map_words(&exchange),)+)
            }
        }
    )*};
}

tuples! {
    (0: A, 1: B)
    (0: A, 1: B, 2: C)
    (0: A, 1: B, 2: C, 3: D)
}
