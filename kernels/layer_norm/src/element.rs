//! The types that a row is stored in. All arithmetic is in `f32`.

use bytemuck::{Pod, Zeroable, try_cast};
use cust_core::DeviceCopy;
use support::{array_from_fn, fma};

/// `f32` or [`Bf16`].
pub trait Element: Pod + DeviceCopy + Default + Send + Sync {
    /// Its name, for messages.
    const NAME: &str;
    /// The largest relative error of rounding to it.
    const ROUNDING: f64;

    /// Its exact value.
    fn widen(self) -> f32;
    /// The nearest to a value that is not NaN.
    fn narrow(value: f32) -> Self;

    /// [`widen`](Self::widen) for each of a pack.
    #[inline(always)]
    fn widen_all<const N: usize>(pack: [Self; N]) -> [f32; N] {
        array_from_fn(|i| pack[i].widen())
    }

    /// [`narrow`](Self::narrow) for each of a pack. They must be below 1e33, and a subnormal one may be cut off.
    #[inline(always)]
    fn narrow_all<const N: usize>(values: [f32; N]) -> [Self; N] {
        array_from_fn(|i| Self::narrow(values[i]))
    }
}

impl Element for f32 {
    const NAME: &str = "f32";
    const ROUNDING: f64 = 1.0 / (1 << 24) as f64;

    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }

    #[inline(always)]
    fn narrow(value: f32) -> Self {
        value
    }
}

/// The upper half of an `f32`: all its range, and 8 of its 24 digits.
///
/// `cuda_std::bf16` tests for NaN in each conversion, which costs more than this work has to spare. The
/// instruction that converts needs `sm_80`, and these shifts run on any card.
#[derive(Clone, Copy, Debug, Default, DeviceCopy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bf16(u16);

impl Element for Bf16 {
    const NAME: &str = "bf16";
    const ROUNDING: f64 = 1.0 / (1 << 8) as f64;

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }

    #[inline(always)]
    fn narrow(value: f32) -> Self {
        let bits = value.to_bits();
        // Just under a half carries into the upper part, and a tie does so only if that is odd.
        Self((bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16)
    }

    // A register holds two. Taken as words, a vector needs one instruction for each, and not three.
    #[inline(always)]
    fn widen_all<const N: usize>(pack: [Self; N]) -> [f32; N] {
        match try_cast::<_, [u32; 4]>(pack) {
            Ok(pairs) => array_from_fn(|i| {
                f32::from_bits(if i % 2 == 0 { pairs[i / 2] << 16 } else { pairs[i / 2] & UPPER })
            }),
            Err(_) => array_from_fn(|i| pack[i].widen()),
        }
    }

    #[inline(always)]
    fn narrow_all<const N: usize>(values: [f32; N]) -> [Self; N] {
        // Beside 65536 times its upper half, a sum has room for only 8 of x's digits. That beats `narrow`,
        // since a multiprocessor can do twice as many multiply-adds as integer instructions.
        let rounded = |x: f32| {
            let upper = f32::from_bits(x.to_bits() & UPPER);
            fma(upper, -65536.0, fma(upper, 65536.0, x)).to_bits()
        };
        let pair =
            |i: usize| rounded(values[2 * i % N]) >> 16 | rounded(values[(2 * i + 1) % N]) & UPPER;
        try_cast(array_from_fn::<u32, 4>(pair))
            .unwrap_or_else(|_| array_from_fn(|i| Self::narrow(values[i])))
    }
}

const UPPER: u32 = 0xffff_0000;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rounds_as_the_half_crate_does() {
        let lower_halves = [0, 1, 0x7fff, 0x8000, 0x8001, 0xffff];
        let all = (0..=0xffff).flat_map(|upper| lower_halves.map(|lower| upper << 16 | lower));
        for value in all.map(f32::from_bits).filter(|it| !it.is_nan()) {
            assert_eq!(Bf16::narrow(value).0, cuda_std::bf16::from_f32(value).to_bits(), "{value}");
            if value.is_normal() && value.abs() < 1e33 {
                let pack = [value, 1.0, -2.0, value, 3.0, 4.0, 5.0, 6.0];
                let expected = pack.map(|it| Bf16::narrow(it).widen());
                assert_eq!(Bf16::widen_all(Bf16::narrow_all(pack)), expected);
            }
        }
    }
}
