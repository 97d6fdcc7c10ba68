//! Checks a matrix product on the host, in `f64`.

use super::{close, close_at};
use crate::Result;
use rand::{Rng, RngExt};

/// The most multiply-adds spent on computing elements.
const BUDGET: usize = 1 << 27;

/// What C = A x B must be, where A is `m` by `k` and B is `k` by `n`.
///
/// A small product is computed in full. For a large one that would take minutes, so its edges and
/// some random elements are computed, and Freivalds' test covers the rest: for a random vector
/// x, C x must equal A (B x), which costs only three matrix-vector products.
#[derive(Debug)]
pub struct Product {
    sizes: [usize; 3],
    /// Elements of C: the index of each and its value.
    known: Vec<(usize, f64)>,
    /// The vector x and the product A (B x), unless every element is known.
    freivalds: Option<(Vec<f64>, Vec<f64>)>,
}

impl Product {
    /// An upper bound on the memory that one takes.
    pub fn bytes([m, n, k]: [usize; 3]) -> u128 {
        (16 * (m * n).min(BUDGET / k.max(32) + 4) + 8 * (2 * m + n + k)) as u128
    }

    /// A random eighth from -1 to 1, but never 0. Every floating-point type holds it, and an `f32` sum
    /// of up to 2^32 products of them does not round unless it strays by ten standard deviations.
    pub fn exact_input(rng: &mut impl Rng) -> f32 {
        let eighths = rng.random_range(-8..8);
        (eighths + i32::from(eighths >= 0)) as f32 / 8.0
    }

    /// `a` and `b` give the element in a row and a column.
    pub fn new(
        sizes @ [m, n, k]: [usize; 3],
        a: impl Fn(usize, usize) -> f64,
        b: impl Fn(usize, usize) -> f64,
        rng: &mut impl Rng,
    ) -> Self {
        let element = |at: usize| (at, (0..k).map(|i| a(at / n, i) * b(i, at % n)).sum());
        let affordable = BUDGET / k.max(32);
        if m * n <= affordable {
            return Self { sizes, known: (0..m * n).map(element).collect(), freivalds: None };
        }

        // Mistakes gather at the edges, where tiles overhang. A walk down a column misses the cache
        // at every step, so only a part of the budget is spent.
        let mut indices = vec![0, n - 1, (m - 1) * n, m * n - 1];
        for _ in 0..(affordable / 64).min(1000) {
            let (row, column) = (rng.random_range(0..m), rng.random_range(0..n));
            let places = [(row, column), (0, column), (m - 1, column), (row, 0), (row, n - 1)];
            indices.extend(places.map(|(row, column)| row * n + column));
        }
        // Signs alone would miss every second swap of two columns. These weights have few enough bits
        // that sums of whole numbers stay exact.
        let mut weight = || {
            let sign = if rng.random() { 1.0 } else { -1.0 };
            sign * f64::from(rng.random_range(768..1280u32)) / 1024.0
        };
        let weights: Vec<f64> = (0..n).map(|_| weight()).collect();
        let expected = times(m, &a, &times(k, &b, &weights));
        let known = indices.into_iter().map(element).collect();
        Self { sizes, known, freivalds: Some((weights, expected)) }
    }

    /// How it checks, in words.
    pub fn method(&self) -> String {
        match self.freivalds {
            None => "every element".into(),
            Some(_) => {
                format!("Freivalds' test, and {} edge and random elements", self.known.len())
            }
        }
    }

    /// Checks the `c` that the kernel called `name` computed, from inputs between -1 and 1 and with
    /// sums of precision `epsilon`. For whole numbers, whose sums are exact, that is 0.
    pub fn check(&self, name: &str, c: impl Fn(usize, usize) -> f64, epsilon: f64) -> Result {
        // The rounding errors of a sum of k products have a standard deviation near k ε / 20, and
        // ten times that for the sums that stray furthest from zero. That outgrows the elements
        // themselves, which are near √k / 3, so none may be off by more than an eighth of that.
        let k = self.sizes[2] as f64;
        self.check_within(name, c, (k * epsilon).min(k.sqrt() / 3.0 / 32.0))
    }

    /// An element may be off by four of this `unit`.
    pub(super) fn check_within(
        &self,
        name: &str,
        c: impl Fn(usize, usize) -> f64,
        unit: f64,
    ) -> Result {
        let [m, n, k] = self.sizes;
        let elements = self.known.iter().map(|&(at, value)| (at, c(at / n, at % n), value));
        close_at(&format!("{name}: C"), elements, 4.0 * unit)?;
        if let Some((weights, expected)) = &self.freivalds {
            // The n errors in a row are independent, so they add up as the square root. The host's
            // own sums of n terms matter only beside a kernel that works in `f64`.
            let own = 2.0 * n as f64 * (k as f64).sqrt() * f64::EPSILON;
            let tolerance = (4.0 + (n as f64).sqrt()) * unit + own;
            close(&format!("{name}: (C x)"), &times(m, &c, weights), expected, tolerance)?;
        }
        Ok(())
    }
}

/// The product of a matrix and a vector. It goes by strips, so that either layout stays in the cache.
fn times(rows: usize, matrix: &impl Fn(usize, usize) -> f64, vector: &[f64]) -> Vec<f64> {
    const STRIP: usize = 8;
    let mut product = vec![0.0; rows];
    for (top, sums) in (0..).step_by(STRIP).zip(product.chunks_mut(STRIP)) {
        for (column, factor) in vector.iter().enumerate() {
            (top..).zip(&mut *sums).for_each(|(row, sum)| *sum += matrix(row, column) * factor);
        }
    }
    product
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

    /// What random input must give, and the product as a kernel would round it.
    fn case(sizes @ [m, n, k]: [usize; 3]) -> (Product, Vec<f32>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        let mut random = |len| (0..len).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f32>>();
        let (a, b) = (random(m * k), random(k * n));
        let mut c = vec![0.0; m * n];
        for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(k)) {
            for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
                c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
            }
        }
        (Product::new(sizes, |i, j| a[i * k + j].into(), |i, j| b[i * n + j].into(), &mut rng), c)
    }

    #[test]
    fn the_tolerance_stays_below_the_elements() {
        let (product, c) = case([4, 4, 100_000]);
        let check = |scale: f64| product.check("", |i, j| scale * f64::from(c[i * 4 + j]), 0.01);
        check(1.0).unwrap();
        assert!(check(0.0).is_err() && check(0.75).is_err());
    }

    #[test]
    fn freivalds_test_sees_two_elements_swapped() {
        let sizes @ [_, n, _] = [2100, 2050, 9];
        let (mut product, c) = case(sizes);
        product.known.truncate(4);
        for first in (1000 * n + 100..).step_by(2).take(8) {
            let moved = |at| if at / 2 == first / 2 { at ^ 1 } else { at };
            let swapped = |i: usize, j: usize| c[moved(i * n + j)].into();
            assert!(product.check("", swapped, f32::EPSILON.into()).is_err(), "{first}");
        }
    }

    #[test]
    fn one_wrong_element_fails_by_either_method() {
        for (sizes, method) in [([33, 31, 1000], "every"), ([2100, 2050, 9], "Freivalds")] {
            let (product, mut c) = case(sizes);
            let check = |c: &[f32]| {
                product.check("", |i, j| c[i * sizes[1] + j].into(), f32::EPSILON.into())
            };
            assert!(product.method().starts_with(method));
            check(&c).unwrap();

            let is_sampled = |index| product.known.iter().any(|known| known.0 == index);
            let index = (c.len() / 2..c.len()).find(|&index| !is_sampled(index)).unwrap_or(500);
            for wrong in [c[index] + 0.01, f32::NAN] {
                c[index] = wrong;
                assert!(check(&c).is_err(), "{method}: {wrong}");
            }
        }
    }
}
