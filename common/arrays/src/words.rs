//! 32-bit numbers of any type as plain words, for kernels that only move or compare them.

use crate::{Input, Output, Stored};
use sdk::Result;

const SIGN: u32 = 1 << 31;

/// What the bits of a `u32` stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    /// A `u32`.
    Unsigned,
    /// An `i32`.
    Signed,
    /// An `f32`.
    Float,
}

impl Word {
    /// The 32-bit type that is most like a file's.
    pub fn of(input: &Input) -> Self {
        match input.stored() {
            Stored::Unsigned(_) => Self::Unsigned,
            Stored::Signed(_) => Self::Signed,
            Stored::Float(_) => Self::Float,
        }
    }

    /// The bits of a file's numbers, in this type.
    pub fn read(self, input: Input) -> Result<Vec<u32>> {
        Ok(match self {
            Self::Unsigned => input.read()?,
            Self::Signed => input.read()?.into_iter().map(i32::cast_unsigned).collect(),
            Self::Float => input.read()?.into_iter().map(f32::to_bits).collect(),
        })
    }

    /// Writes the numbers that have these bits.
    pub fn write(self, output: &Output, shape: &[usize], words: Vec<u32>) -> Result {
        match self {
            Self::Unsigned => output.write(shape, &words),
            Self::Signed => {
                output.write(shape, &Vec::from_iter(words.into_iter().map(u32::cast_signed)))
            }
            Self::Float => {
                output.write(shape, &Vec::from_iter(words.into_iter().map(f32::from_bits)))
            }
        }
    }

    /// A file's numbers as keys, which are in the same order as unsigned numbers. NaN comes last.
    pub fn read_keys(self, input: Input) -> Result<Vec<u32>> {
        let key = |word: u32| match self {
            Self::Unsigned => word,
            Self::Float if f32::from_bits(word).is_nan() => word | SIGN,
            Self::Float if word & SIGN != 0 => !word,
            Self::Float | Self::Signed => word ^ SIGN,
        };
        Ok(self.read(input)?.into_iter().map(key).collect())
    }

    /// Writes the numbers that these keys stand for.
    pub fn write_keys(self, output: &Output, keys: impl IntoIterator<Item = u32>) -> Result {
        let word = |key: u32| match self {
            Self::Unsigned => key,
            Self::Float if key & SIGN == 0 => !key,
            Self::Float | Self::Signed => key ^ SIGN,
        };
        if !output.is_wanted() {
            return Ok(());
        }
        let words: Vec<u32> = keys.into_iter().map(word).collect();
        self.write(output, &[words.len()], words)
    }
}
