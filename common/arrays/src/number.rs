//! The types that a file can hold, and those that it can be read as.

use std::fmt::{self, Debug};

/// The type of a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stored {
    /// Of this many bits. Integers in text are the first of `i32`, `u32`, `i64` and `u64` that holds them all.
    Signed(u32),
    /// Of this many bits. So are booleans.
    Unsigned(u32),
    /// Of this many bits. In text they count as 64.
    Float(u32),
}

impl Stored {
    /// The type of text whose integers lie in this range, if there is one.
    pub(crate) fn holding(least: i128, most: i128) -> Option<Self> {
        let holds = |min: i128, max: i128| min <= least && most <= max;
        match () {
            _ if holds(i32::MIN.into(), i32::MAX.into()) => Some(Self::Signed(32)),
            _ if holds(0, u32::MAX.into()) => Some(Self::Unsigned(32)),
            _ if holds(i64::MIN.into(), i64::MAX.into()) => Some(Self::Signed(64)),
            _ if holds(0, u64::MAX.into()) => Some(Self::Unsigned(64)),
            _ => None,
        }
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

/// A number of any of those types, exactly. An integer and a float are equal if they are the same number.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// Signed or unsigned.
    Integer(i128),
    /// A float.
    Real(f64),
}

impl Value {
    /// An integer as programs write it. `-0` is none, since only a float has that sign.
    pub(crate) fn parse_integer(text: &str) -> Option<i128> {
        text.parse().ok().filter(|&integer| integer != 0 || !text.starts_with('-'))
    }

    /// The nearest `f64`.
    #[inline]
    pub fn real(self) -> f64 {
        f64::cast(self)
    }

    /// Without its fraction.
    #[inline]
    pub fn integer(self) -> i128 {
        match self {
            Self::Integer(integer) => integer,
            Self::Real(real) => real as i128,
        }
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Real(a), Self::Real(b)) => a == b,
            (a, b) => a.real() == b.real() && a.integer() == b.integer(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Real(real) => f.write_str(format!("{real:?}").trim_end_matches(".0")),
        }
    }
}

/// A type that arrays are read as and written from.
pub trait Number: Copy + Debug + npyz::AutoSerialize {
    /// Which it is.
    const TYPE: Stored;
    /// Whether it is `f32` or `f64`.
    const IS_FLOAT: bool = matches!(Self::TYPE, Stored::Float(_));

    /// Converts as `as` does: to a float it rounds, and from one integer to another it wraps.
    fn cast(value: Value) -> Self;

    /// Its exact value.
    fn value(self) -> Value;
}

macro_rules! numbers {
    ($($kind:ident, $variant:ident: $($ty:ty)*;)*) => {$($(
        impl Number for $ty {
            const TYPE: Stored = Stored::$kind(8 * size_of::<Self>() as u32);

            #[inline]
            fn cast(value: Value) -> Self {
                match value {
                    Value::Integer(integer) => integer as Self,
                    Value::Real(real) => real as Self,
                }
            }

            #[inline]
            fn value(self) -> Value {
                Value::$variant(self.into())
            }
        }
    )*)*};
}

numbers! {
    Signed, Integer: i8 i16 i32 i64;
    Unsigned, Integer: u8 u16 u32 u64;
    Float, Real: f32 f64;
}
