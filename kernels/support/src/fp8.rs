//! The 8-bit float of the tensor cores.

use crate::{
    gpu_only,
    mma::{A, B, Element, f16},
};
use cust_core::DeviceCopy;

/// FP8 in the format E4M3: a sign, 4 bits of exponent and 3 of fraction. It runs from 2⁻⁹ to 448, and has NaN but
/// no infinity. PyTorch calls it `float8_e4m3fn`.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
#[repr(transparent)]
pub struct Fp8(u8);

// SAFETY: every byte is one.
unsafe impl bytemuck::Zeroable for Fp8 {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Fp8 {}

const NAN: u8 = 0x7f;

/// Two numbers, from the high bytes of a word's halves, as `f16`s that are too small by a factor of 256.
#[inline(always)]
fn shifted(word: u32) -> u32 {
    let magnitudes = word & 0x7f00_7f00;
    // Only a NaN carries, which fills its exponent.
    word & 0x8000_8000 | (magnitudes | (magnitudes + 0x0100_0100) & 0x8000_8000) >> 1
}

impl Fp8 {
    /// The nearest, with ties to even. What is too large becomes NaN.
    pub fn from_f64(value: f64) -> Self {
        let (sign, magnitude) = (u8::from(value.is_sign_negative()) << 7, value.abs());
        if magnitude.is_nan() || magnitude > 464.0 {
            return Self(NAN);
        }
        // An addend whose last place is the result's does the rounding. Subnormals share the lowest exponent.
        let exponent = (magnitude.to_bits() >> 52).max(1023 - 6);
        let addend = f64::from_bits((exponent + 52 - 3) << 52);
        let eighths = (addend + magnitude).to_bits() - addend.to_bits();
        Self(sign | ((exponent - (1023 - 6)) * 8 + eighths) as u8)
    }

    /// Its value, exactly.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        256.0 * f16::from_bits(shifted(u32::from(self.0) << 8) as u16).to_f32()
    }
}

impl From<Fp8> for f64 {
    fn from(value: Fp8) -> Self {
        value.to_f32().into()
    }
}

/// [`shifted`] with the factor put right.
#[gpu_only]
#[inline(always)]
fn widened(word: u32) -> u32 {
    let pair: u32;
    // SAFETY: it only multiplies.
    unsafe {
        core::arch::asm!(
            "mul.rn.f16x2 {}, {}, {};",
            out(reg32) pair, in(reg32) shifted(word), in(reg32) 0x5c00_5c00u32,
            options(pure, nomem, nostack),
        );
    }
    pair
}

/// Before `sm_89` the tensor cores have no FP8, so this is two instructions for `f16`. A dot product can take its
/// terms in any order, and each has every second one.
impl Element for Fp8 {
    type Sum = f32;

    #[inline(always)]
    unsafe fn mma(sums: &mut [f32; 4], a: A, b: B) {
        let [a0, a1, a2, a3] = a;
        // SAFETY: the caller promises the whole warp.
        unsafe {
            f16::mma(
                sums,
                [widened(a0), widened(a1), widened(a2), widened(a3)],
                [widened(b[0]), widened(b[1])],
            );
            let low = |word: u32| widened(word << 8);
            f16::mma(sums, [low(a0), low(a1), low(a2), low(a3)], [low(b[0]), low(b[1])]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Fp8, NAN};

    #[test]
    fn the_values_are_those_of_e4m3() {
        let values = [0x01, 0x07, 0x08, 0x38, 0x39, 0x7e, 0xc0].map(|bits| Fp8(bits).to_f32());
        assert_eq!(values, [1.0 / 512.0, 7.0 / 512.0, 1.0 / 64.0, 1.0, 1.125, 448.0, -2.0]);
        assert!(Fp8(NAN).to_f32().is_nan() && Fp8(0xff).to_f32().is_nan());
    }

    #[test]
    fn a_number_goes_to_the_nearest_and_a_tie_to_the_even() {
        for bits in 0..NAN - 1 {
            let [low, high] = [bits, bits + 1].map(|it| f64::from(Fp8(it)));
            let middle = (low + high) / 2.0;
            let rounded = [low, middle.next_down(), middle, middle.next_up(), -high]
                .map(|it| Fp8::from_f64(it).0);
            assert_eq!(rounded, [bits, bits, bits + bits % 2, bits + 1, 0x80 | (bits + 1)]);
        }
        assert_eq!(
            [464.0, 464.1, f64::INFINITY, f64::NAN].map(|it| Fp8::from_f64(it).0),
            [0x7e, NAN, NAN, NAN]
        );
    }
}
