//! The host's sum, and how near to it a step must come.

use crate::number::{self, Number};
use arrays::Value;
use sdk::check::{self, Terms};

pub struct Expected<T> {
    pub total: T,
    /// Those of a sum that rounds. Random input is made so that none does, even in `f32`.
    terms: Option<Terms>,
}

impl<T: Number> Expected<T> {
    /// The error is a sum of integers that `T` cannot hold.
    pub fn new(values: &[T], is_random: bool) -> Result<Self, i128> {
        if T::IS_FLOAT {
            let terms: Terms = values.iter().map(|it| it.value().real()).collect();
            let total = T::cast(Value::Real(terms.sum));
            return Ok(Self { total, terms: (!is_random).then_some(terms) });
        }
        let sum = number::exact_sum(values);
        let total = T::cast(Value::Integer(sum));
        if total.value().integer() == sum { Ok(Self { total, terms: None }) } else { Err(sum) }
    }

    /// For a step in which no value goes through more than `additions`.
    pub fn check(&self, name: &str, total: T, additions: usize) -> sdk::Result {
        let (what, real) = (format!("{name}: the sum"), total.value().real());
        match (self.terms, size_of::<T>()) {
            (None, _) => check::equal(&what, &[total], &[self.total]),
            (Some(terms), 4) => check::sums(&what, [(0, real as f32, terms)], additions as f64),
            (Some(terms), _) => check::sums(&what, [(0, real, terms)], additions as f64),
        }
    }
}
