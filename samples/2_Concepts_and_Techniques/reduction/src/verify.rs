//! The host's sum, and how near to it a step must come.

use crate::number::Number;
use arrays::Stored;
use sdk::{
    Error,
    check::{self, Terms},
};

pub struct Expected<T> {
    pub total: T,
    terms: Terms,
    /// Random input is made so that no order of additions rounds, even in `f32`.
    is_exact: bool,
}

impl<T: Number> Expected<T> {
    pub fn new(values: &[T], is_random: bool) -> sdk::Result<Self> {
        let terms: Terms = values.iter().map(|&value| value.into()).collect();
        let ((total, held), is_integer) =
            (T::round(terms.sum), !matches!(T::TYPE, Stored::Float(_)));
        if is_integer && held != terms.sum {
            return Err(Error::new(format!(
                "the sum, {}, overflows an int: add --type=double",
                terms.sum
            )));
        }
        Ok(Self { total, terms, is_exact: is_random || is_integer })
    }

    /// For a step in which no value goes through more than `additions`.
    pub fn check(&self, name: &str, total: T, additions: usize) -> sdk::Result {
        let what = format!("{name}: the sum");
        match self.is_exact {
            true => check::equal(&what, &[total], &[self.total]),
            false => check::sums(&what, [(0, total, self.terms)], additions as f64),
        }
    }
}
