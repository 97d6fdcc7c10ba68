//! The inputs of a GEMM, random or the user's, with the [`Product`] that they must give.

use super::{Product, Terms, close_at, places, sums};
use crate::{Error, Result};
use rand::Rng;
use std::iter::repeat_with;

/// How a matrix lies in memory.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Row by row.
    RowMajor,
    /// Column by column.
    ColumnMajor,
}

impl Layout {
    fn index(self, [rows, columns]: [usize; 2], row: usize, column: usize) -> usize {
        match self {
            Self::RowMajor => row * columns + column,
            Self::ColumnMajor => column * rows + row,
        }
    }
}

/// A and B to time a GEMM on, and the check of its C. A and C are row-major.
///
/// Where k is so deep that rounding could hide a wrong term, there is a second A and B, whose sums are
/// exact. They cannot stand in for the first: they would not show a loss of precision, and a GPU draws
/// less power on numbers with few bits, and runs faster.
#[derive(Debug)]
pub struct RandomProduct<T> {
    sizes: [usize; 3],
    epsilon: f64,
    layout_of_b: Layout,
    /// A user's inputs have no `Product`, whose tolerance is for numbers between -1 and 1.
    timed: ([Vec<T>; 2], Option<Product>),
    exact: Option<([Vec<T>; 2], Product)>,
}

/// Whether sums of precision `epsilon` round so much that the check could miss a wrong term, which is off
/// by about a quarter.
fn needs_exact_inputs([_, n, k]: [usize; 3], epsilon: f64) -> bool {
    let unit = k as f64 * epsilon;
    4.0 * unit > 1.0 / 16.0 || (4.0 + (n as f64).sqrt()) * unit > 1.0
}

impl<T: Copy + Into<f64>> RandomProduct<T> {
    /// An upper bound on the memory that one takes.
    pub fn bytes(sizes @ [m, n, k]: [usize; 3], epsilon: f64) -> u128 {
        let inputs = (m as u128 + n as u128) * k as u128 * size_of::<T>() as u128;
        (1 + u128::from(needs_exact_inputs(sizes, epsilon))) * (inputs + Product::bytes(sizes))
    }

    /// For sums of precision `epsilon`. `random` draws an element as [`Product::check`] requires, and
    /// `exact` draws a [`Product::exact_input`].
    pub fn new<R: Rng>(
        sizes: [usize; 3],
        layout_of_b: Layout,
        epsilon: f64,
        random: fn(&mut R) -> T,
        exact: fn(&mut R) -> T,
        rng: &mut R,
    ) -> Self {
        let (inputs, product) = Self::draw(sizes, layout_of_b, random, rng);
        let exact =
            needs_exact_inputs(sizes, epsilon).then(|| Self::draw(sizes, layout_of_b, exact, rng));
        Self { sizes, epsilon, layout_of_b, timed: (inputs, Some(product)), exact }
    }

    /// The same for a user's A and B, which may hold any numbers. Since they may hide a wrong term or
    /// a missing element, there is always an exact second product, so it takes up to twice the `bytes`.
    pub fn given<R: Rng>(
        sizes: [usize; 3],
        layout_of_b: Layout,
        epsilon: f64,
        inputs: [Vec<T>; 2],
        exact: fn(&mut R) -> T,
        rng: &mut R,
    ) -> Self {
        let exact = Some(Self::draw(sizes, layout_of_b, exact, rng));
        Self { sizes, epsilon, layout_of_b, timed: (inputs, None), exact }
    }

    fn draw<R: Rng>(
        sizes @ [m, n, k]: [usize; 3],
        layout_of_b: Layout,
        element: fn(&mut R) -> T,
        rng: &mut R,
    ) -> ([Vec<T>; 2], Product) {
        let [a, b] =
            [m * k, k * n].map(|len| Vec::from_iter(repeat_with(|| element(rng)).take(len)));
        let in_b = |i, j| b[layout_of_b.index([k, n], i, j)].into();
        let product = Product::new(sizes, |i, j| a[i * k + j].into(), in_b, rng);
        ([a, b], product)
    }

    /// The elements of a user's product that the host computes.
    fn places(&self) -> impl ExactSizeIterator<Item = usize> {
        let [m, n, k] = self.sizes;
        places([n, m], 4 * k)
    }

    fn check_given<S: Copy + Into<f64>>(&self, what: &str, c: Vec<S>) -> Result {
        let ([_, n, k], [a, b]) = (self.sizes, self.inputs());
        let terms = |at: usize| {
            let pairs = (0..k).map(|i| {
                [a[at / n * k + i], b[self.layout_of_b.index([k, n], i, at % n)]]
                    .map(Into::<f64>::into)
            });
            let mut overflows = false;
            let terms = Terms::from_iter(pairs.map(|[a, b]| {
                overflows |= (a * b).is_infinite() && a.is_finite() && b.is_finite();
                a * b
            }));
            if overflows { Terms { magnitude: f64::INFINITY, ..terms } } else { terms }
        };
        let elements: Vec<_> = self.places().map(|at| (at, c[at], terms(at))).collect();
        if let Some((at, ..)) = elements
            .iter()
            .find(|(.., it)| self.epsilon == 0.0 && it.sum != f64::from(it.sum as i32))
        {
            return Err(Error::new(format!(
                "{what}[{at}] overflows i32: use a floating-point type"
            )));
        }
        let elements = elements.into_iter();
        match self.epsilon {
            0.0 => {
                close_at(what, elements.map(|(at, got, terms)| (at, got.into(), terms.sum)), 0.0)
            }
            _ => sums(what, elements, k as f64 + 2.0),
        }
    }

    /// The A and B to time.
    pub fn inputs(&self) -> &[Vec<T>; 2] {
        &self.timed.0
    }

    /// Checks the `c` that the kernel called `name` made of them. If there are exact inputs, `multiply`
    /// must then run the same kernel on those, and its result is checked too.
    pub fn check<S: Copy + Into<f64>>(
        &self,
        name: &str,
        c: Vec<S>,
        multiply: impl FnOnce(&[Vec<T>; 2]) -> Result<Vec<S>>,
    ) -> Result {
        let [_, n, k] = self.sizes;
        let elements = |c: Vec<S>| move |row: usize, column: usize| c[row * n + column].into();
        // Tensor cores truncate, so at a depth of millions a right result can be off by more than
        // `Product::check` allows. The exact product is the strict check there.
        match &self.timed.1 {
            Some(product) => product.check_within(name, elements(c), k as f64 * self.epsilon)?,
            None => self.check_given(&format!("{name}: C"), c)?,
        }
        let Some((inputs, product)) = &self.exact else { return Ok(()) };
        product.check(&format!("{name}, on exact inputs"), elements(multiply(inputs)?), 0.0)
    }

    /// How it checks, in words.
    pub fn method(&self) -> String {
        let exactly = if self.exact.is_some() { ", also of an exact second product" } else { "" };
        match (&self.timed.1, self.places().len()) {
            (Some(product), _) => product.method() + exactly,
            (None, count) if count == self.sizes[0] * self.sizes[1] => {
                format!("every element{exactly}")
            }
            (None, count) => format!("{count} elements, and an exact second product"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    /// Checks a dot product of a million terms, which leaves out the `lost` first ones and reads
    /// each element through `read`.
    fn check(lost: usize, read: fn(f32) -> f32) -> std::result::Result<(), String> {
        let problem = RandomProduct::new(
            [1, 1, 1_000_000],
            Layout::RowMajor,
            f32::EPSILON.into(),
            |rng| rng.random_range(-1.0..1.0),
            Product::exact_input,
            &mut Xoshiro256PlusPlus::seed_from_u64(7),
        );
        let dot = |[a, b]: &[Vec<f32>; 2]| {
            vec![a.iter().zip(b).skip(lost).map(|(&a, &b)| read(a) * read(b)).sum::<f32>()]
        };
        problem.check("dot", dot(problem.inputs()), |it| Ok(dot(it))).map_err(|it| it.to_string())
    }

    #[test]
    fn exact_inputs_show_one_lost_term_of_a_million() {
        check(0, |it| it).unwrap();
        assert!(check(1, |it| it).is_err());
        assert!(!needs_exact_inputs([8192; 3], f32::EPSILON.into()));
    }

    #[test]
    fn the_timed_product_shows_a_loss_of_precision_that_eighths_survive() {
        let message = check(0, |it| (it * 8.0).round() / 8.0).unwrap_err();
        assert!(message.starts_with("dot: C has 1 wrong value(s)"), "{message}");
    }
}
