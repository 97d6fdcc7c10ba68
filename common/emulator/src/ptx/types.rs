//! PTX's types and state spaces.

use crate::softfloat::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float(Format),
    /// Two 16-bit floats side by side.
    Pair(Format),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

impl Type {
    pub const PREDICATE: Self = Self { class: Class::Predicate, bits: 1 };
    pub const U32: Self = Self { class: Class::Unsigned, bits: 32 };
    pub const U64: Self = Self { class: Class::Unsigned, bits: 64 };
    pub const F32: Self = Self { class: Class::Float(Format::Single), bits: 32 };
    pub const F64: Self = Self { class: Class::Float(Format::Double), bits: 64 };

    pub fn named(name: &str) -> Option<Self> {
        let (class, bits) = match name {
            "pred" => return Some(Self::PREDICATE),
            "f16" => (Class::Float(Format::Half), 16),
            "bf16" => (Class::Float(Format::BFloat), 16),
            "f16x2" => (Class::Pair(Format::Half), 32),
            "bf16x2" => (Class::Pair(Format::BFloat), 32),
            "f32" => return Some(Self::F32),
            "f64" => return Some(Self::F64),
            _ => {
                let (letter, bits) = name.split_at_checked(1)?;
                let classes = [("b", Class::Bits), ("u", Class::Unsigned), ("s", Class::Signed)];
                let class = classes.iter().find(|(known, _)| *known == letter)?.1;
                (class, bits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?)
            }
        };
        Some(Self { class, bits })
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Bits | Class::Unsigned | Class::Signed)
    }

    pub fn format(self) -> Option<Format> {
        match self.class {
            Class::Float(format) | Class::Pair(format) => Some(format),
            _ => None,
        }
    }

    /// Extends a value of this type to 64 bits: by its sign if it has one, else with zeros.
    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits;
        if self.is_signed() {
            ((value << spare).cast_signed() >> spare).cast_unsigned()
        } else {
            value << spare >> spare
        }
    }

    /// The number that an extended value stands for.
    pub fn integer(self, extended: u64) -> i128 {
        if self.is_signed() { extended.cast_signed().into() } else { extended.into() }
    }

    /// The nearest number that this integer type holds.
    pub fn saturate(self, value: i128) -> i128 {
        let size = 1i128 << self.bits;
        if self.is_signed() {
            value.clamp(-size / 2, size / 2 - 1)
        } else {
            value.clamp(0, size - 1)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Generic,
    Global,
    Constant,
    Shared,
    Local,
    Parameter,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Constant,
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            _ => return None,
        })
    }
}
