//! A stable radix sort, by Adinets and Merrill's *onesweep* method.
//!
//! [`count_digits`] reads the keys once, and counts every byte of them. Then each [`sort_pass`] orders
//! them by one byte, lowest first, reading and writing them once: a tile learns where its keys go by
//! looking back, as [`scan`](crate::scan) does.

mod count;
mod look_back;
mod pass;

pub use count::{COUNT_THREADS, count_digits};
pub use pass::{sort_pass, tile};

use cust_core::DeviceCopy;

/// The bits of a digit.
pub const DIGIT_BITS: u32 = 8;
/// How many different digits there are.
pub const DIGITS: usize = 1 << DIGIT_BITS;
/// How many digits a key has.
pub const PLACES: usize = (u32::BITS / DIGIT_BITS) as usize;
/// The most keys that can be sorted: a position, and a little more, must fit in 32 bits.
pub const MAX_KEYS: usize = 4_000_000_000;
#[doc(hidden)]
pub const MOST_KEYS: usize = MAX_KEYS;

/// `u32` or `f32`.
pub trait Key: DeviceCopy + Default {
    /// Whether this crate has an instance of the kernels for it.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;

    /// A whole number that sorts as the key does.
    fn to_ordered(self) -> u32;
    /// The key that [`Key::to_ordered`] gives this for.
    fn from_ordered(ordered: u32) -> Self;
}

impl Key for u32 {
    const IS_BUILT_IN: bool = true;

    #[inline(always)]
    fn to_ordered(self) -> u32 {
        self
    }

    #[inline(always)]
    fn from_ordered(ordered: u32) -> Self {
        ordered
    }
}

/// The order is that of `f32::total_cmp`: negative numbers go first, and backwards.
impl Key for f32 {
    const IS_BUILT_IN: bool = true;

    #[inline(always)]
    fn to_ordered(self) -> u32 {
        self.to_bits() ^ if self.is_sign_negative() { u32::MAX } else { 1 << 31 }
    }

    #[inline(always)]
    fn from_ordered(ordered: u32) -> Self {
        Self::from_bits(ordered ^ if ordered < 1 << 31 { u32::MAX } else { 1 << 31 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_order_and_their_bits() {
        let rising =
            [-f32::NAN, f32::NEG_INFINITY, -2.0, -1e-40, -0.0, 0.0, 1.5, f32::MAX, f32::NAN];
        assert!(rising.is_sorted_by(|a, b| a.to_ordered() < b.to_ordered()));
        for key in rising {
            assert_eq!(f32::from_ordered(key.to_ordered()).to_bits(), key.to_bits());
        }
    }
}
