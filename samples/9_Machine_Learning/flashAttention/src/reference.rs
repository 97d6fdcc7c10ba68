//! Attention in `f64`, and how far from it a kernel may be.

use crate::{Element, problem::Problem};
use rayon::prelude::*;
use sdk::check;
use std::fmt;

/// The right output for as many queries as the host can afford.
pub struct Reference {
    /// Each one's row of the output, with every element's value and bound.
    rows: Vec<(usize, Vec<(f64, f64)>)>,
    queries: usize,
    dim: usize,
}

impl Reference {
    pub fn of<T: Element>(problem: &Problem<T>) -> Self {
        let Problem { shape, dim, .. } = *problem;
        let size = [shape.queries as usize, shape.heads as usize];
        let rows = Vec::from_iter(check::places(size, shape.keys as usize * dim / 2));
        let rows = rows.into_par_iter().map(|row| (row, attend(problem, row))).collect();
        Self { rows, queries: size[0] * size[1], dim }
    }

    /// Checks what the step called `name` computed. Any other row must at least have been written.
    pub fn check<T: Element>(&self, name: &str, got: &[T]) -> sdk::Result {
        let known = self.rows.iter().flat_map(|(row, values)| (row * self.dim..).zip(values));
        let wrong = known.filter_map(|(at, &(expected, bound))| {
            let got: f64 = got[at].into();
            (got.is_nan() || (got - expected).abs() > bound).then_some((at, got, expected))
        });
        check::close_at(&format!("{name}: output"), wrong, 0.0)?;
        match got.par_iter().position_first(|it| !it.widen().is_finite()) {
            Some(at) => {
                Err(sdk::Error::new(format!("{name}: output[{at}] is {}", got[at].widen())))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Checked {} of {} queries against f64", self.rows.len(), self.queries)
    }
}

/// One row of the output, with a bound for each element. That has three parts:
///
/// - A logit is a sum of `dim` terms in `f32`. Its error moves weight from one value to another, so it counts
///   with the values' distance from their mean.
/// - Each weight is rounded to `T`, and the weighted values are added up in `f32`. A kernel's tiles make that
///   one rounding for every 8 keys at the most.
/// - The result is rounded to `T`.
fn attend<T: Element>(problem: &Problem<T>, row: usize) -> Vec<(f64, f64)> {
    let Problem { shape, dim, .. } = *problem;
    let (head, query) = (row as u32 / shape.queries, row as u32 % shape.queries);
    let first = (head / shape.group) as usize * shape.keys as usize;
    // This does not ask `Shape`, whose answer the kernels use.
    let unseen = if shape.is_causal { shape.queries - 1 - query } else { 0 };
    let seen = first * dim..(first + (shape.keys - unseen) as usize) * dim;
    let (k, v) = (problem.k[seen.clone()].chunks(dim), problem.v[seen].chunks(dim));
    let q = Vec::from_iter(
        problem.q[row * dim..][..dim].iter().map(|&it| it.into() / (dim as f64).sqrt()),
    );

    let (mut weights, mut largest_terms) = (Vec::new(), 0.0f64);
    for key in k {
        let terms = q.iter().zip(key).map(|(q, &k)| q * k.into());
        weights.push(terms.clone().sum::<f64>());
        largest_terms = largest_terms.max(terms.map(f64::abs).sum());
    }
    let max = weights.iter().copied().fold(f64::MIN, f64::max);
    weights.iter_mut().for_each(|it| *it = (*it - max).exp());
    let total: f64 = weights.iter().sum();

    let mut means = vec![0.0; dim];
    for (weight, value) in weights.iter().zip(v.clone()) {
        means.iter_mut().zip(value).for_each(|(mean, &it)| *mean += weight / total * it.into());
    }

    let (epsilon, (rounding, least)) = (f64::from(f32::EPSILON), T::ROUNDING);
    let of_logits = (2.0 * (dim + 8) as f64 * epsilon * largest_terms).exp_m1();
    let of_sums = rounding + (weights.len() / 8 + 64) as f64 * epsilon;
    let mut bounds = vec![0.0; dim];
    for (weight, value) in weights.iter().zip(v) {
        for ((bound, mean), &value) in bounds.iter_mut().zip(&means).zip(value) {
            let value: f64 = value.into();
            let moved = weight * of_logits * (value - mean).abs();
            *bound += (moved + (weight * of_sums + least) * value.abs()) / total;
        }
    }
    let with_result =
        |(mean, bound): (f64, f64)| (mean, bound + rounding * (mean.abs() + bound) + least);
    means.into_iter().zip(bounds).map(with_result).collect()
}
