//! Has a solver solve a system, and checks, reports and writes its solution.

use crate::{Flags, System, scale_of};
use arrays::Sparse;
use sdk::{Error, Result, Sample, check};
use std::time::Duration;

/// The most that one row of a random system may be off. Among millions of rows, a wrong one is lost in the residual.
const ROW_TOLERANCE: f64 = 0.01;
/// How often the solution of a user's system may be refined.
const REFINEMENTS: usize = 8;

/// What a solver found.
#[derive(Debug)]
pub struct Solution {
    /// The unknowns.
    pub x: Vec<f32>,
    /// How many it took.
    pub iterations: u32,
    /// How long it took.
    pub time: Duration,
}

/// A x.
pub(crate) fn product(a: &Sparse, x: &[f64]) -> impl Iterator<Item = f64> {
    let term = |at: u32| f64::from(a.values[at as usize]) * x[a.columns[at as usize] as usize];
    a.row_starts.windows(2).map(move |row| (row[0]..row[1]).map(term).sum())
}

impl System {
    /// The first row of A or of b that has a NaN or an infinity.
    fn row_not_finite(&self) -> Option<usize> {
        let Sparse { row_starts, values, .. } = &self.a;
        row_starts.windows(2).zip(&self.b).position(|(row, b)| {
            values[row[0] as usize..row[1] as usize].iter().chain([b]).any(|it| !it.is_finite())
        })
    }

    /// b - A x.
    fn errors(&self, x: &[f64]) -> Vec<f64> {
        self.b.iter().zip(product(&self.a, x)).map(|(&b, row)| f64::from(b) - row).collect()
    }

    /// The length of those, as a share of b's.
    fn residual(&self, errors: &[f64]) -> f64 {
        let of_b: f64 = self.b.iter().map(|&it| f64::from(it).powi(2)).sum();
        (errors.iter().map(|it| it * it).sum::<f64>() / of_b.max(f64::MIN_POSITIVE)).sqrt()
    }
}

impl Flags {
    /// Calls `solver` with b, and fails unless its x meets `--tolerance`. For a user's system it may call it
    /// again, with what is left of b.
    pub fn solve(
        &self,
        system: &System,
        sample: &mut Sample,
        solver: &mut dyn FnMut(&[f32]) -> Result<Solution>,
    ) -> Result {
        let n = system.b.len();
        // The first step's length is a dot product of all the rows, and every unknown moves by that.
        if let Some(row) = system.row_not_finite() {
            let flag = if system.b[row].is_finite() { "--input" } else { "--rhs" };
            eprintln!(
                "note: row {} of {flag} has a NaN or an infinity, so every unknown is NaN",
                row + 1
            );
            return self.output.write(&[n], &vec![f64::NAN; n]);
        }
        let Solution { x, mut iterations, mut time } = solver(&system.b)?;
        let mut x: Vec<f64> = x.into_iter().map(f64::from).collect();
        let is_cut_short = iterations == self.iterations;

        // The host needs no solver of its own: it puts the answer back in.
        let mut errors = system.errors(&x);
        // Iterative refinement: where f32 cannot come near enough, it can still solve for what is left.
        for _ in (0..REFINEMENTS).filter(|_| self.input.is_some() && !is_cut_short) {
            if !(self.tolerance..1.0).contains(&system.residual(&errors)) {
                break;
            }
            let scale = scale_of(errors.iter().copied());
            let step = solver(&Vec::from_iter(errors.iter().map(|it| (it / scale) as f32)))?;
            x.iter_mut().zip(step.x).for_each(|(x, step)| *x += scale * f64::from(step));
            (errors, iterations, time) =
                (system.errors(&x), iterations.saturating_add(step.iterations), time + step.time);
        }
        let residual = system.residual(&errors);
        println!(
            "{n} unknowns, {iterations} iterations, time on GPU: {:.4} ms",
            sample.milliseconds("time", time)
        );
        println!("Test Summary:  Error amount = {}", sdk::format::scientific(residual));
        sample.metric("iterations", iterations.into(), "count");
        sample.metric("residual", residual, "1");
        if residual > self.tolerance || residual.is_nan() {
            let advice = match (&self.input, is_cut_short) {
                (None, true) => ": allow more --iterations",
                (Some(_), true) => {
                    ": allow more --iterations, and if that is no better, A is not positive definite, or too ill-conditioned for f32"
                }
                (Some(_), false) => ": A is not positive definite, or too ill-conditioned for f32",
                (None, false) => "",
            };
            return Err(Error::new(format!(
                "the residual is {residual:.2e} of b, expected at most {:e}{advice}",
                self.tolerance
            )));
        }
        if self.input.is_none() {
            let most = ROW_TOLERANCE.max(self.tolerance * 1000.0);
            check::close_at("b - A x", (0..n).map(|row| (row, errors[row], 0.0)), most)?;
        }
        self.output.write(&[n], &Vec::from_iter(x.iter().map(|it| it * system.unit)))
    }
}
