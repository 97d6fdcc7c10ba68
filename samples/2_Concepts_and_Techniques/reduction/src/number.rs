//! The types that can be summed, and input whose sum can be checked exactly.
//!
//! Each value is a small whole number of some unit, never zero, with a random sign. Partial sums then
//! stay far below the first number that the type cannot hold, so they are exact in any order, and one
//! value that is dropped or added twice changes the total.

use arrays::{Input, Stored};
use cust::memory::bytemuck::Pod;
use primitives::Summand;
use rand::{Rng, RngExt};
use std::fmt::{Debug, Display};

/// The values of `--type`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Type {
    #[value(alias = "i32")]
    Int,
    #[value(alias = "f32")]
    Float,
    #[value(alias = "f64")]
    Double,
}

impl Type {
    /// The one for a file.
    pub fn holding(input: &Input) -> Self {
        match input.stored() {
            Stored::Float(..=32) => Self::Float,
            Stored::Signed(..=32) | Stored::Unsigned(..=16) => Self::Int,
            _ => Self::Double,
        }
    }
}

pub trait Number: Summand + arrays::Number + Into<f64> + Pod + PartialEq + Debug + Display {
    const NAME: &str;
    fn random(rng: &mut impl Rng) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: $name:literal, up to $most:expr, in units of $unit:expr;)*) => {$(
        impl Number for $ty {
            const NAME: &str = $name;

            fn random(rng: &mut impl Rng) -> Self {
                let units: i32 = rng.random_range(-($most)..$most);
                (units + i32::from(units >= 0)) as $ty * $unit
            }
        }
    )*};
}

numbers! {
    i32: "int", up to 1000, in units of 1;
    f32: "float", up to 8, in units of 0.125;
    f64: "double", up to 1 << 30, in units of 1.0 / (1 << 30) as f64;
}

/// The host's sum.
pub fn sum<T: Number>(values: &[T]) -> T {
    values.iter().fold(T::default(), |sum, &value| sum + value)
}
