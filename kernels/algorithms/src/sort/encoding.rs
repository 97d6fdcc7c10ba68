//! Turns keys into unsigned integers that sort the same way, and back.

use bytemuck::Pod;
use core::ops::{BitAnd, BitXor, Not};
use support::bits;

/// `u32` or `u64`.
pub trait Bits:
    Pod + Ord + BitAnd<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    const TOP: Self;
    /// Every bit is a copy of the top one.
    fn spread_top(self) -> Self;
    /// The digit in a place, counting from the lowest.
    fn digit(self, place: u32) -> usize;
    fn rotated_right(self, bits: u32) -> Self;
}

macro_rules! bits {
    ($($ty:ty),*) => {$(
        impl Bits for $ty {
            const TOP: Self = 1 << (Self::BITS - 1);

            #[inline(always)]
            fn spread_top(self) -> Self {
                (self.cast_signed() >> (Self::BITS - 1)).cast_unsigned()
            }

            #[inline(always)]
            fn digit(self, place: u32) -> usize {
                let half = if place < 4 { self } else { self >> (Self::BITS - 32) };
                bits::byte(half as u32, place)
            }

            #[inline(always)]
            fn rotated_right(self, bits: u32) -> Self {
                self.rotate_right(bits)
            }
        }
    )*};
}

bits!(u32, u64);

/// A one-to-one change of a key's bits.
pub trait Encode<B>: Copy {
    /// If so, a kernel spares itself the instructions.
    fn is_identity(self) -> bool;
    fn encode(self, key: B) -> B;
    fn decode(self, encoded: B) -> B;
}

/// The bits to flip in every key, and those to flip besides in a key whose top bit is set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Encoding<B> {
    always: B,
    /// Never has the top bit.
    if_negative: B,
}

impl<B: Bits> Encoding<B> {
    pub fn unsigned() -> Self {
        Self { always: B::zeroed(), if_negative: B::zeroed() }
    }

    /// Negative numbers go first.
    pub fn signed() -> Self {
        Self { always: B::TOP, if_negative: B::zeroed() }
    }

    /// Negative numbers go first, and backwards: the order of `total_cmp`.
    pub fn float() -> Self {
        Self { always: B::TOP, if_negative: !B::TOP }
    }

    pub fn reversed(self) -> Self {
        Self { always: !self.always, ..self }
    }
}

impl<B: Bits> Encode<B> for Encoding<B> {
    #[inline(always)]
    fn is_identity(self) -> bool {
        self.always == B::zeroed() && self.if_negative == B::zeroed()
    }

    #[inline(always)]
    fn encode(self, key: B) -> B {
        key ^ (key.spread_top() & self.if_negative) ^ self.always
    }

    #[inline(always)]
    fn decode(self, encoded: B) -> B {
        let key = encoded ^ self.always;
        key ^ (key.spread_top() & self.if_negative)
    }
}
