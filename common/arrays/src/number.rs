//! The types that a file can hold, and those that it can be read as.

use std::fmt::{self, Debug};

/// The type of a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stored {
    /// Of this many bits. Whole numbers in text are 32 bits wide if they all fit.
    Signed(u32),
    /// Of this many bits. So are booleans.
    Unsigned(u32),
    /// Of this many bits. In text they count as 64.
    Float(u32),
}

impl Stored {
    /// The type of text whose numbers are these, and whether they are all written as integers.
    pub(crate) fn of_text(
        mut values: impl Iterator<Item = f64> + Clone,
        are_integers: bool,
    ) -> Self {
        match are_integers {
            false => Self::Float(64),
            true if values.clone().all(|it| it == f64::from(it as i32)) => Self::Signed(32),
            true if values.all(|it| it == f64::from(it as u32)) => Self::Unsigned(32),
            true => Self::Signed(64),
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

/// A type that arrays are read as and written from.
pub trait Number: Copy + Debug + npyz::AutoSerialize {
    /// Which it is.
    const TYPE: Stored;

    /// A value near this one, and that as an `f64` again.
    #[doc(hidden)]
    fn round(value: f64) -> (Self, f64);
}

macro_rules! numbers {
    ($($kind:ident: $($ty:ty)*;)*) => {$($(
        impl Number for $ty {
            const TYPE: Stored = Stored::$kind(8 * size_of::<Self>() as u32);

            fn round(value: f64) -> (Self, f64) {
                (value as Self, value as Self as f64)
            }
        }
    )*)*};
}

numbers! {
    Signed: i8 i32;
    Unsigned: u8 u32 u64;
    Float: f32 f64;
}
