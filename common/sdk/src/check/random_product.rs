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
    /// What a user's product may lose, beyond a rounding for each term.
    roundings: f64,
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

    /// The same for one that is [`given`](Self::given), which always has a second product.
    pub fn bytes_given(sizes: [usize; 3], epsilon: f64) -> u128 {
        2 * Self::bytes(sizes, epsilon)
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
        Self { sizes, epsilon, roundings: 2.0, layout_of_b, timed: (inputs, Some(product)), exact }
    }

    /// The same for a user's A and B, which may hold any numbers. Since they may hide a wrong term or
    /// a missing element, there is always an exact second product.
    pub fn given<R: Rng>(
        sizes: [usize; 3],
        layout_of_b: Layout,
        epsilon: f64,
        inputs: [Vec<T>; 2],
        exact: fn(&mut R) -> T,
        rng: &mut R,
    ) -> Self {
        let exact = Some(Self::draw(sizes, layout_of_b, exact, rng));
        Self { sizes, epsilon, roundings: 2.0, layout_of_b, timed: (inputs, None), exact }
    }

    /// Lets a user's product lose as much as in this many more roundings, for hardware with narrow accumulators.
    pub fn with_roundings(self, more: f64) -> Self {
        Self { roundings: self.roundings + more, ..self }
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

    fn check_given<S: Copy + Into<f64>>(&self, what: &str, c: &[S]) -> Result {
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
        let elements = self.places().map(|at| (at, c[at], terms(at)));
        if self.epsilon != 0.0 {
            return sums(what, elements, k as f64 + self.roundings);
        }
        let mut overflowed = None;
        let elements = elements.map(|(at, got, Terms { sum, .. })| {
            if sum != f64::from(sum as i32) {
                overflowed.get_or_insert(at);
            }
            (at, got.into(), sum)
        });
        let compared = close_at(what, elements, 0.0);
        overflowed.map_or(compared, |at| {
            Err(Error::new(format!("{what}[{at}] overflows i32: use a floating-point type")))
        })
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
        self.check_timed(name, &c)?;
        drop(c); // the host needs room for only one C at a time
        self.check_exact(name, multiply)
    }

    /// [`check`](Self::check), which hands `c` back. The host then needs room for a second C beside it.
    pub fn checked<S: Copy + Into<f64>>(
        &self,
        name: &str,
        c: Vec<S>,
        multiply: impl FnOnce(&[Vec<T>; 2]) -> Result<Vec<S>>,
    ) -> Result<Vec<S>> {
        self.check_timed(name, &c)?;
        self.check_exact(name, multiply).map(|()| c)
    }

    fn check_timed<S: Copy + Into<f64>>(&self, name: &str, c: &[S]) -> Result {
        let [_, n, k] = self.sizes;
        let element = |row: usize, column: usize| c[row * n + column].into();
        // Tensor cores truncate, so at a depth of millions a right result can be off by more than
        // `Product::check` allows. The exact product is the strict check there.
        match &self.timed.1 {
            Some(product) => product.check_within(name, element, k as f64 * self.epsilon),
            None => self.check_given(&format!("{name}: C"), c),
        }
    }

    fn check_exact<S: Copy + Into<f64>>(
        &self,
        name: &str,
        multiply: impl FnOnce(&[Vec<T>; 2]) -> Result<Vec<S>>,
    ) -> Result {
        let Some((inputs, product)) = &self.exact else { return Ok(()) };
        let (c, n) = (multiply(inputs)?, self.sizes[1]);
        let element = |row: usize, column: usize| c[row * n + column].into();
        product.check(&format!("{name}, on exact inputs"), element, 0.0)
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

    /// Checks a `c` for the product of a column of integers and a single one.
    fn checked(a: [i32; 2], b: i32, c: [i32; 2]) -> std::result::Result<Vec<i32>, String> {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(7);
        let inputs = [a.into(), vec![b]];
        let problem = RandomProduct::given([2, 1, 1], Layout::RowMajor, 0.0, inputs, |_| 3, rng);
        problem.checked("x", c.into(), |_| Ok(vec![9; 2])).map_err(|it| it.to_string())
    }

    #[test]
    fn the_checked_result_is_that_of_the_given_inputs() {
        assert_eq!(checked([1, 2], 5, [5, 10]), Ok(vec![5, 10]));
        assert!(checked([1, 2], 5, [5, 11]).unwrap_err().contains("C[1] is 11"));
    }

    #[test]
    fn an_overflow_is_reported_even_after_a_wrong_value() {
        let message = checked([1, 1 << 30], 4, [5, 0]).unwrap_err();
        assert!(message.starts_with("x: C[1] overflows i32"), "{message}");
    }

    #[test]
    fn the_timed_product_shows_a_loss_of_precision_that_eighths_survive() {
        let message = check(0, |it| (it * 8.0).round() / 8.0).unwrap_err();
        assert!(message.starts_with("dot: C has 1 wrong value(s)"), "{message}");
    }
}
