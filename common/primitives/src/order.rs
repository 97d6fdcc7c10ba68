//! Which keys can be sorted, and which way.

use algorithms::sort::{Bits, DIGIT_BITS, Encoding};
use bytemuck::Pod;

/// An integer or a float of 32 or 64 bits. Floats sort as their `total_cmp` says: −0 goes before 0, and a
/// NaN beyond the infinity of its sign.
pub trait SortKey: Pod + sealed::Encoded {}

pub(crate) mod sealed {
    use super::*;

    pub trait Encoded {
        /// The unsigned integer of the same size.
        type Bits: Bits;
        fn ascending() -> Encoding<Self::Bits>;
    }
}

macro_rules! keys {
    ($($key:ty: $bits:ty, $encoding:ident;)*) => {$(
        impl SortKey for $key {}

        impl sealed::Encoded for $key {
            type Bits = $bits;

            fn ascending() -> Encoding<$bits> {
                Encoding::$encoding()
            }
        }
    )*};
}

keys! {
    u32: u32, unsigned;
    i32: u32, signed;
    f32: u32, float;
    u64: u64, unsigned;
    i64: u64, signed;
    f64: u64, float;
}

/// Which way a sort goes. Either way, equal keys keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    is_descending: bool,
    bits: u32,
}

impl Order {
    /// The least key first.
    pub const ASCENDING: Self = Self { is_descending: false, bits: u32::MAX };
    /// The greatest key first.
    pub const DESCENDING: Self = Self { is_descending: true, bits: u32::MAX };

    /// Says that the keys differ only in their lowest `bits`, which saves a pass for each whole byte
    /// above those. If they differ elsewhere too, the order is unspecified.
    #[must_use]
    pub const fn low_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    pub(crate) fn encoding<K: SortKey>(self) -> Encoding<K::Bits> {
        if self.is_descending { K::ascending().reversed() } else { K::ascending() }
    }

    pub(crate) fn passes<K: SortKey>(self) -> u32 {
        self.bits.div_ceil(DIGIT_BITS).clamp(1, size_of::<K>() as u32)
    }
}
