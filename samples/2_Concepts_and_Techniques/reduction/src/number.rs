//! The types that can be summed, and input whose sum can be checked exactly.
//!
//! Each value is a small whole number of some unit, never zero, with a random sign if the type has one.
//! Partial sums then stay far below the first number that the type cannot hold, so they are exact in any
//! order, and one value that is dropped or added twice changes the total.

use arrays::Value;
use cust::memory::DeviceCopy;
use primitives::op;
use rand::{Rng, RngExt};
use std::fmt::Display;

pub trait Number:
    reduction_kernels::Number + op::Number + arrays::Number + DeviceCopy + Display
{
    /// As `--type` has it.
    const NAME: &str;
    fn random(rng: &mut impl Rng) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: $name:literal, $units:expr, in units of $unit:expr;)*) => {$(
        impl Number for $ty {
            const NAME: &str = $name;

            fn random(rng: &mut impl Rng) -> Self {
                let units: i32 = rng.random_range($units);
                (units + i32::from(units >= 0)) as $ty * $unit
            }
        }
    )*};
}

numbers! {
    i32: "int", -1000..1000, in units of 1;
    u32: "uint", 0..4, in units of 1;
    i64: "long", -1000..1000, in units of (1 << 30) + 1;
    u64: "ulong", 0..4, in units of (1 << 26) + 1;
    f32: "float", -8..8, in units of 0.125;
    f64: "double", -(1 << 30)..1 << 30, in units of 1.0 / (1 << 30) as f64;
}

/// The host's sum. Integers wrap as they do on the device, which leaves a total that fits exact.
pub fn sum<T: Number>(values: &[T]) -> T {
    match T::IS_FLOAT {
        true => values.iter().fold(T::default(), |sum, &value| sum + value),
        false => T::cast(Value::Integer(exact_sum(values))),
    }
}

/// That of integers, in a type that it cannot overflow.
pub fn exact_sum<T: Number>(values: &[T]) -> i128 {
    values.iter().map(|it| it.value().integer()).sum()
}
