//! Random matrices on the host, and what their product must be.

use crate::number::Number;
use matrix_mul_kernels::Shape;
use rand::{Rng, RngExt};
use sdk::{Gpu, check::Product};
use std::iter::repeat_with;

pub struct Problem<T> {
    pub a: Vec<T>,
    pub b: Vec<T>,
    columns: usize,
    expected: Product,
}

impl<T: Number> Problem<T> {
    /// Refuses a shape that does not fit. `flags` names what set it.
    pub fn require_memory(gpu: &Gpu, flags: &str, Shape { m, n, k }: Shape) -> sdk::Result {
        let elements: u128 = [m * k, k * n, m * n].map(|count| count as u128).iter().sum();
        let bytes = elements * size_of::<T>() as u128;
        gpu.require_memory(flags, bytes, bytes + Product::bytes([m, n, k]))
    }

    pub fn random(Shape { m, n, k }: Shape, rng: &mut impl Rng) -> Self {
        let mut numbers = repeat_with(|| rng.random_range(T::from(-1.0)..T::from(1.0)));
        let a: Vec<T> = numbers.by_ref().take(m * k).collect();
        let b: Vec<T> = numbers.take(k * n).collect();
        let expected =
            Product::new([m, n, k], |i, j| a[i * k + j].into(), |i, j| b[i * n + j].into(), rng);
        Self { a, b, columns: n, expected }
    }

    /// Checks the `c` that `name` computed.
    pub fn check(&self, name: &str, c: &[T]) -> sdk::Result {
        self.expected.check(name, |i, j| c[i * self.columns + j].into(), T::EPSILON.into())
    }

    /// How it checks, in words.
    pub fn method(&self) -> String {
        self.expected.method()
    }
}
