//! The host's scan, and how near to it a step must come.

use crate::Number;
use algorithms::{Algorithm, Scan};
use arrays::Value;
use cust::{memory::CopyDestination, prelude::DeviceBuffer};
use primitives::{Queue, op::Sum};
use rand::{Rng, RngExt};
use sdk::check::{self, RunningSum, Terms};

/// Inside a tile, a float goes through at most 64 additions, each of which is off by up to ε / 2.
const TILE_EPSILONS: f64 = 32.0;

pub enum Expected<T> {
    /// The sums. Those of integers wrap, which makes them exact in any order.
    Sums(Vec<T>),
    /// The input, of floats. How its sums round depends on the order of the additions.
    Rounded(Vec<T>),
}

impl<T: Number> Expected<T> {
    pub fn new(values: Vec<T>) -> Self {
        if T::IS_FLOAT { Self::Rounded(values) } else { Self::Sums(scan_integers(values)) }
    }

    pub fn check(&self, name: &str, output: &[T]) -> sdk::Result {
        let what = format!("{name}: output");
        match self {
            Self::Sums(sums) => check::equal(&what, output, sums),
            Self::Rounded(values) => check_floats(&what, values, output),
        }
    }
}

/// In place.
fn scan_integers<T: Number>(mut values: Vec<T>) -> Vec<T> {
    let mut sum = 0;
    for value in &mut values {
        (*value, sum) = (T::cast(Value::Integer(sum)), sum + value.value().integer());
    }
    values
}

/// The error bound of a whole prefix grows with the square of its length, and would soon hide an element.
/// So only a tile's first output is held to that. The others are held to that output plus the tile's
/// own numbers, whose bound is far tighter.
fn check_floats<T: Number>(what: &str, values: &[T], output: &[T]) -> sdk::Result {
    let (tile, mut before) = (Scan::<T, Sum>::TILE, RunningSum::default());
    for (index, (values, output)) in values.chunks(tile).zip(output.chunks(tile)).enumerate() {
        let (start, first) = (index * tile, output[0].value().real());
        // The look-back can round once for each earlier tile.
        let epsilons = TILE_EPSILONS + index as f64 / 2.0;
        check_sums(what, [(start, output[0], before.terms())].into_iter(), epsilons)?;

        // The prefix joins late, and goes through under half of a tile's additions.
        let spared = if first.is_finite() { first.abs() / 2.0 } else { 0.0 };
        let mut in_tile = RunningSum::default();
        in_tile.add(first);
        let outputs = (start..).zip(values).zip(output).map(|((at, value), &got)| {
            let terms = Terms { magnitude: in_tile.terms().magnitude - spared, ..in_tile.terms() };
            in_tile.add(value.value().real());
            (at, got, terms)
        });
        check_sums(what, outputs, TILE_EPSILONS)?;
        values.iter().for_each(|it| before.add(it.value().real()));
    }
    Ok(())
}

fn check_sums<T: Number>(
    what: &str,
    sums: impl Iterator<Item = (usize, T, Terms)>,
    epsilons: f64,
) -> sdk::Result {
    let sums = sums.map(|(at, got, terms)| (at, got.value().real(), terms));
    match size_of::<T>() {
        4 => check::sums(what, sums.map(|(at, got, terms)| (at, got as f32, terms)), epsilons),
        _ => check::sums(what, sums, epsilons),
    }
}

/// Rounding can hide an element that is small beside the sum so far, and a NaN hides all that follow. So
/// floats get a second scan of the same length, of small whole numbers whose sums are exact in any order.
pub fn second_scan<T: Number>(
    queue: &mut Queue,
    input: &mut DeviceBuffer<T>,
    output: &mut DeviceBuffer<T>,
    rng: &mut impl Rng,
) -> sdk::Result {
    let random = |_| T::cast(Value::Integer([-2, -1, 1, 2][rng.random_range(0..4)]));
    let values = Vec::from_iter((0..input.len()).map(random));
    input.copy_from(&values)?;
    check::poison(output)?;
    queue.exclusive_scan(&*input, Sum, &mut *output)?;
    check::equal("on exact inputs, output", &output.as_host_vec()?, &scan_integers(values))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Exclusive sums that are rounded only once.
    fn sums<T: Number>(values: &[T]) -> Vec<T> {
        let mut sum = RunningSum::default();
        let before = |value: &T| {
            let before = T::cast(Value::Real(sum.terms().sum));
            sum.add(value.value().real());
            before
        };
        values.iter().map(before).collect()
    }

    fn one_element_shows<T: Number>(len: usize) {
        let value = |at: usize| T::cast(Value::Real(0.5 + (at % 997) as f64 / 997.0));
        let (values, tile) = (Vec::from_iter((0..len).map(value)), Scan::<T, Sum>::TILE);
        let (right, expected) = (sums(&values), Expected::new(values.clone()));
        assert!(expected.check("x", &right).is_ok());
        for at in [0, tile - 1, tile, len / 2, len - 2] {
            let (mut dropped, mut wrong) = (values.clone(), right.clone());
            (dropped[at], wrong[at]) = (T::zeroed(), right[at + 1]);
            assert!(expected.check("x", &sums(&dropped)).is_err(), "dropped {at}");
            assert!(expected.check("x", &wrong).is_err(), "wrong {at}");
        }
    }

    #[test]
    fn one_dropped_or_wrong_float_fails() {
        one_element_shows::<f32>(100_000);
        one_element_shows::<f64>(1_000_000);
    }

    #[test]
    fn nan_and_infinity_must_be_where_the_input_puts_them() {
        const INF: f32 = f32::INFINITY;
        let expected = Expected::new(vec![1.0, INF, 2.0, -INF, 3.0]);
        assert!(expected.check("x", &[0.0, 1.0, INF, INF, f32::NAN]).is_ok());
        assert!(expected.check("x", &[0.0, 1.0, INF, f32::NAN, f32::NAN]).is_err());
        assert!(expected.check("x", &[0.0, 1.0, INF, INF, INF]).is_err());
    }
}
