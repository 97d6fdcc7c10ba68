//! The types that the tensor cores multiply.

use crate::{
    code::Source,
    ptx::Type,
    run::Lanes,
    softfloat::{Format, truncate},
};

/// The deepest shape has this many elements in a row.
pub const DEPTH: usize = 32;

/// Eight rows of A, or eight columns of B.
pub type Lines = [[f64; DEPTH]; 8];

/// The type of A or of B.
#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    Plain(Type),
    Tf32,
    E4m3,
    E5m2,
}

impl Factor {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "tf32" => Some(Self::Tf32),
            "e4m3" => Some(Self::E4m3),
            "e5m2" => Some(Self::E5m2),
            _ => Type::named(name).map(Self::Plain),
        }
    }

    pub fn bits(self) -> usize {
        match self {
            Self::Plain(ty) => ty.bits as usize,
            Self::Tf32 => 32,
            Self::E4m3 | Self::E5m2 => 8,
        }
    }

    /// How many elements share a register.
    pub fn packed(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// The number in the low bits.
    #[inline(always)]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Tf32 => Format::Single.widen(bits & 0xffff_e000),
            Self::E4m3 if bits & 0x7f == 0x7f => f64::NAN,
            Self::E4m3 => 256.0 * Format::Half.widen((bits & 0x80) << 8 | (bits & 0x7f) << 7),
            Self::E5m2 => Format::Half.widen(bits << 8),
            Self::Plain(ty) => match ty.format() {
                Some(format) => format.widen(ty.extend(bits)),
                None => ty.extend(bits).cast_signed() as f64,
            },
        }
    }

    /// Eight lines, from the registers that hold them in order of depth.
    pub fn lines(self, lanes: &Lanes, registers: impl Iterator<Item = Source>) -> Lines {
        let (mut lines, packed) = ([[0.0; DEPTH]; 8], self.packed());
        for (number, register) in registers.enumerate() {
            for (lane, bits) in lanes.get::<u64>(register).into_iter().enumerate() {
                for i in 0..packed {
                    let depth = (4 * number + lane % 4) * packed + i;
                    lines[lane / 4][depth] = self.value(bits >> (i * self.bits()));
                }
            }
        }
        lines
    }

    /// For FP8, the power of two that a number's exponent field stands for. A zero has none.
    #[inline(always)]
    pub fn scale(self, value: f64) -> f64 {
        let least_normal = if self == Self::E4m3 { 1.0 / 64.0 } else { 1.0 / 16384.0 };
        if value == 0.0 { 0.0 } else { power_in(value).max(least_normal) }
    }
}

/// The greatest power of two that is no greater in size.
#[inline(always)]
fn power_in(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7ff << 52)
}

/// The bits of `before` plus a dot product of FP8s, each with its [`Factor::scale`].
///
/// Hopper aligns all the terms to the greatest exponent among them, and keeps only 13 bits after the point: of
/// each term, and of the result.
#[inline(always)]
pub fn add_fp8_products(before: f32, [row, column]: [[&[f64; DEPTH]; 2]; 2]) -> u32 {
    const FRACTION: u32 = 13;
    let before = f64::from(before);
    let scales = (0..DEPTH).map(|i| row[1][i] * column[1][i]);
    let greatest = scales.fold(power_in(before), |most, it| if it > most { it } else { most });
    let terms = (0..DEPTH).map(|i| row[0][i] * column[0][i]).chain([before]);
    let unit = greatest / f64::from(1 << FRACTION);
    let sum: f64 = match unit.is_normal() {
        true => terms.map(|term| (term * unit.recip()).trunc()).sum::<f64>() * unit,
        false => terms.sum(),
    };
    truncate(sum) & u32::MAX << (f32::MANTISSA_DIGITS - 1 - FRACTION)
}
