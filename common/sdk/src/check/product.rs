//! Checks a product on the host, in `f64`.
//!
//! A small product is computed in full. For a large one that would take minutes, so its edges and
//! some random elements are computed, and Freivalds' test covers the rest: for a vector x of random
//! signs, C x must equal A (B x), which costs only three matrix-vector products.

use matrix_mul_kernels::Shape;
use rand::{Rng, RngExt};
use sdk::check;

/// The most multiply-adds spent on computing elements.
const BUDGET: usize = 1 << 27;

pub struct Verifier {
    shape: Shape,
    /// Elements of C: the index of each and its value.
    known: Vec<(usize, f64)>,
    /// The vector x and the product A (B x), unless every element is known.
    freivalds: Option<(Vec<f64>, Vec<f64>)>,
}

impl Verifier {
    /// An upper bound on the memory that one takes.
    pub fn bytes(Shape { m, n, k }: Shape) -> u128 {
        (16 * (m * n).min(BUDGET / k.max(32) + 4) + 8 * (2 * m + n + k)) as u128
    }

    pub fn new(a: &[f32], b: &[f32], shape: Shape, rng: &mut impl Rng) -> Self {
        let Shape { m, n, k } = shape;
        let element = |index: usize| {
            let (row, column) = (&a[index / n * k..][..k], b[index % n..].iter().step_by(n));
            (index, row.iter().zip(column).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum())
        };
        let affordable = BUDGET / k.max(32);
        if m * n <= affordable {
            return Self { shape, known: (0..m * n).map(element).collect(), freivalds: None };
        }

        // Mistakes gather at the edges, where tiles overhang. A walk down a column misses the cache
        // at every step, so only a part of the budget is spent.
        let mut indices = vec![0, n - 1, (m - 1) * n, m * n - 1];
        for _ in 0..(affordable / 64).min(1000) {
            let (row, column) = (rng.random_range(0..m), rng.random_range(0..n));
            let places = [(row, column), (0, column), (m - 1, column), (row, 0), (row, n - 1)];
            indices.extend(places.map(|(row, column)| row * n + column));
        }
        let signs: Vec<f64> = (0..n).map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
        let expected = times(a, &times(b, &signs));
        Self {
            shape,
            known: indices.into_iter().map(element).collect(),
            freivalds: Some((signs, expected)),
        }
    }

    pub fn method(&self) -> String {
        match self.freivalds {
            None => "every element".into(),
            Some(_) => {
                format!("Freivalds' test, and {} edge and random elements", self.known.len())
            }
        }
    }

    /// Checks the `c` that the kernel called `name` computed.
    pub fn check(&self, name: &str, c: &[f32]) -> sdk::Result {
        // With inputs between -1 and 1, the rounding errors of a sum of k products have a standard
        // deviation near k ε / 20, and ten times that for the sums that stray furthest from zero.
        // One wrong product is off by about a quarter.
        let unit = self.shape.k as f64 * f64::from(f32::EPSILON);
        let elements = self.known.iter().map(|&(index, value)| (index, c[index].into(), value));
        check::close_at(&format!("{name}: C"), elements, 4.0 * unit)?;
        if let Some((signs, expected)) = &self.freivalds {
            // The n errors in a row are independent, so they add up as the square root.
            let tolerance = (4.0 + (self.shape.n as f64).sqrt()) * unit;
            check::close(&format!("{name}: (C x)"), &times(c, signs), expected, tolerance)?;
        }
        Ok(())
    }
}

/// The product of a matrix and a vector.
fn times(matrix: &[f32], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[f32]| row.iter().zip(vector).map(|(&a, b)| f64::from(a) * b).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

    /// A verifier for random input, and the product as a kernel would round it.
    fn case(shape @ Shape { m, n, k }: Shape) -> (Verifier, Vec<f32>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        let mut random = |len| (0..len).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f32>>();
        let (a, b) = (random(m * k), random(k * n));
        let mut c = vec![0.0; m * n];
        for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(k)) {
            for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
                c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
            }
        }
        (Verifier::new(&a, &b, shape, &mut rng), c)
    }

    #[test]
    fn one_wrong_element_fails_by_either_method() {
        let large = Shape { m: 2100, n: 2050, k: 9 };
        for (shape, method) in [(Shape { m: 33, n: 31, k: 1000 }, "every"), (large, "Freivalds")] {
            let (verifier, mut c) = case(shape);
            assert!(verifier.method().starts_with(method));
            verifier.check("right", &c).unwrap();

            let is_sampled = |index| verifier.known.iter().any(|known| known.0 == index);
            let index = (c.len() / 2..c.len()).find(|&index| !is_sampled(index)).unwrap_or(500);
            for wrong in [c[index] + 0.01, f32::NAN] {
                c[index] = wrong;
                assert!(verifier.check("wrong", &c).is_err(), "{method}: {wrong}");
            }
        }
    }
}
