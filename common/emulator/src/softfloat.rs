//! IEEE arithmetic on bit patterns, in four formats and four rounding modes.
//!
//! The host's instructions do `f32` and `f64` to nearest. `rustc_apfloat` does the rest.

pub use rustc_apfloat::Round;
use rustc_apfloat::{
    Float, FloatConvert,
    ieee::{BFloat, Double, Half, Single},
};

pub const NEAREST: Round = Round::NearestTiesToEven;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

macro_rules! in_software {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Format::Half => {
                type $F = Half;
                $body
            }
            Format::BFloat => {
                type $F = BFloat;
                $body
            }
            Format::Single => {
                type $F = Single;
                $body
            }
            Format::Double => {
                type $F = Double;
                $body
            }
        }
    };
}

macro_rules! operations {
    ($($name:ident($first:ident $(, $rest:ident)*) = $native:expr, $soft:ident;)*) => {$(
        pub fn $name(self, round: Round, $first: u64 $(, $rest: u64)*) -> u64 {
            match (self, round) {
                (Self::Single, NEAREST) => {
                    let [$first $(, $rest)*] = [$first $(, $rest)*].map(|bits| f32::from_bits(bits as u32));
                    $native.to_bits().into()
                }
                (Self::Double, NEAREST) => {
                    let [$first $(, $rest)*] = [$first $(, $rest)*].map(f64::from_bits);
                    $native.to_bits()
                }
                _ => in_software!(self, F => {
                    F::from_bits($first.into()).$soft($(F::from_bits($rest.into()),)* round).value.to_bits() as u64
                }),
            }
        }
    )*};
}

/// The bits of an `f32`, rounded toward zero.
#[inline(always)]
pub fn truncate(value: f64) -> u32 {
    let nearest = value as f32;
    nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())
}

impl Format {
    operations! {
        add(a, b) = a + b, add_r;
        multiply(a, b) = a * b, mul_r;
        divide(a, b) = a / b, div_r;
        fma(a, b, c) = a.mul_add(b, c), mul_add_r;
    }

    pub fn sqrt(self, round: Round, bits: u64) -> u64 {
        let value = self.widen(bits);
        // `f64` has over twice the digits of the other formats, so rounding twice does no harm.
        let nearest = self.narrow(NEAREST, value.sqrt());
        if round == NEAREST || !(value > 0.0 && value.is_finite()) {
            return nearest;
        }
        // The scale keeps the excess of the root's square from underflowing.
        let scale = if value < 1e-200 { 2f64.powi(200) } else { 1.0 };
        let root = self.widen(nearest) * scale;
        match (root.mul_add(root, -value * scale * scale), round) {
            (excess, Round::TowardPositive) => nearest + u64::from(excess < 0.0),
            (excess, _) => nearest - u64::from(excess > 0.0),
        }
    }

    pub fn sign_bit(self) -> u64 {
        in_software!(self, F => 1 << (F::BITS - 1))
    }

    /// The NaN that the GPU's arithmetic returns.
    pub fn nan(self) -> u64 {
        self.sign_bit() - 1
    }

    pub fn least_normal(self) -> u64 {
        in_software!(self, F => 1 << (F::PRECISION - 1))
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..self.least_normal()).contains(&(bits & (self.sign_bit() - 1)))
    }

    /// A subnormal becomes a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign_bit() } else { bits }
    }

    /// The value, exactly.
    #[inline(always)]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            // Its exponent and fraction go to an `f32`'s, whose bias is greater by 112.
            Self::Half => {
                let (sign, rest) = ((bits as u32 & 0x8000) << 16, (bits as u32 & 0x7fff) << 13);
                let top = if rest >= 0x7c00 << 13 { 0x7f80_0000 } else { 0 };
                f64::from(f32::from_bits(sign | top | rest)) * (1u128 << 112) as f64
            }
            Self::BFloat => f32::from_bits((bits as u32) << 16).into(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    pub fn narrow(self, round: Round, value: f64) -> u64 {
        match (self, round) {
            (Self::Double, _) => value.to_bits(),
            _ if value.is_nan() => self.nan(),
            (Self::Single, NEAREST) => (value as f32).to_bits().into(),
            (Self::Single, Round::TowardZero) => truncate(value).into(),
            _ => in_software!(self, F => {
                let narrow: F = Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value;
                narrow.to_bits() as u64
            }),
        }
    }

    pub fn of_integer(self, round: Round, value: i128) -> u64 {
        match i32::try_from(value) {
            Ok(small) => self.narrow(round, small.into()),
            Err(_) => in_software!(self, F => F::from_i128_r(value, round).value.to_bits() as u64),
        }
    }
}
