//! The arithmetic that the built-in operators need.

use bytemuck::Pod;

/// An integer of 8 to 64 bits, `f32` or `f64`. The integers' arithmetic wraps.
pub trait Number: Pod + PartialOrd {
    #[doc(hidden)]
    const LOWEST: Self;
    #[doc(hidden)]
    const HIGHEST: Self;
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
    #[doc(hidden)]
    fn times(self, other: Self) -> Self;
    /// How many whole `width`s it lies above `start`, which it is not below.
    #[doc(hidden)]
    fn steps(self, start: Self, width: Self, reciprocal: u64) -> usize;
    /// For `steps`, of a width above zero.
    #[doc(hidden)]
    fn reciprocal(self) -> u64;
    /// The neighbours of a number that is not at that end of the range.
    #[doc(hidden)]
    fn previous(self) -> Self;
    #[doc(hidden)]
    fn next(self) -> Self;
    #[doc(hidden)]
    fn is_nan(self) -> bool;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn steps(self, start: Self, width: Self, reciprocal: u64) -> usize {
                let distance = u64::from(self.abs_diff(start));
                match Self::BITS {
                    // The reciprocal's error is too small to show in a quotient of 32 bits.
                    ..=32 => ((u128::from(distance + 1) * u128::from(reciprocal)) >> 64) as usize,
                    _ => (distance / u64::from(width.abs_diff(0)).max(1)) as usize,
                }
            }

            fn reciprocal(self) -> u64 {
                u64::MAX / u64::from(self.abs_diff(0))
            }

            fn previous(self) -> Self {
                self - 1
            }

            fn next(self) -> Self {
                self + 1
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                false
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn steps(self, start: Self, width: Self, _: u64) -> usize {
                ((self - start) / width) as usize
            }

            fn reciprocal(self) -> u64 {
                0
            }

            fn previous(self) -> Self {
                self.next_down()
            }

            fn next(self) -> Self {
                self.next_up()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }
        }
    )*};
}

floats!(f32, f64);

#[cfg(test)]
mod tests {
    use super::Number;

    #[test]
    fn the_reciprocal_divides_exactly_on_both_sides_of_every_edge() {
        for width in [1, 2, 3, 7, 641, 65_537, (1 << 31) - 1, 1 << 31, u32::MAX - 1, u32::MAX] {
            let last_edge = u32::MAX / width * width;
            for x in [0, width - 1, width, last_edge - 1, last_edge, u32::MAX] {
                assert_eq!(x.steps(0, width, width.reciprocal()), (x / width) as usize);
            }
        }
    }
}
