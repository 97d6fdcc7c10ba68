//! Random matrices on the host, and what their product must be.

use crate::{
    ladder::{Matrices, Step},
    number::Number,
};
use matrix_mul_kernels::Shape;
use rand::{Rng, RngExt};
use sdk::{
    Gpu,
    check::{self, Product},
};
use std::iter::repeat_with;

pub struct Problem<T> {
    /// A and B.
    pub inputs: [Vec<T>; 2],
    /// Where rounding could hide a wrong result, the check uses these instead, whose sums are exact.
    /// They are not timed: a GPU draws less power on numbers with few bits, and runs faster.
    exact_inputs: Option<[Vec<T>; 2]>,
    columns: usize,
    expected: Product,
}

impl<T: Number> Problem<T> {
    /// The device memory and the host memory that a problem of this m, n and k takes.
    pub fn bytes(sides @ [m, n, k]: [u128; 3]) -> (u128, u128) {
        let [a, b, c] = [m * k, k * n, m * n].map(|count| count * size_of::<T>() as u128);
        let sides = sides.map(|side| side as usize);
        let copies = if Product::needs_exact_inputs(sides, T::EPSILON.into()) { 2 } else { 1 };
        (a + b + c, copies * (a + b) + c + Product::bytes(sides))
    }

    pub fn random<R: Rng>(Shape { m, n, k }: Shape, rng: &mut R) -> Self {
        let mut pair = |element: fn(&mut R) -> T| {
            [m * k, k * n].map(|len| Vec::from_iter(repeat_with(|| element(rng)).take(len)))
        };
        let inputs = pair(|rng| rng.random_range(T::from(-1.0)..T::from(1.0)));
        let exact_inputs = Product::needs_exact_inputs([m, n, k], T::EPSILON.into())
            .then(|| pair(|rng| Product::exact_input(rng).into()));
        let [a, b] = exact_inputs.as_ref().unwrap_or(&inputs);
        let expected =
            Product::new([m, n, k], |i, j| a[i * k + j].into(), |i, j| b[i * n + j].into(), rng);
        Self { inputs, exact_inputs, columns: n, expected }
    }

    /// The A and B whose product [`Problem::check`] knows.
    pub fn checked_inputs(&self) -> &[Vec<T>; 2] {
        self.exact_inputs.as_ref().unwrap_or(&self.inputs)
    }

    /// Checks the `c` that `name` computed.
    pub fn check(&self, name: &str, c: &[T]) -> sdk::Result {
        let epsilon = if self.exact_inputs.is_some() { 0.0 } else { T::EPSILON.into() };
        self.expected.check(name, |i, j| c[i * self.columns + j].into(), epsilon)
    }

    /// Checks the `step` that has just run.
    pub fn check_step(&self, step: &Step<T>, gpu: &Gpu, matrices: &mut Matrices<T>) -> sdk::Result {
        if let Some(exact_inputs) = &self.exact_inputs {
            matrices.replace_inputs(exact_inputs)?;
            check::poison(&mut matrices.c)?;
            step.launch(gpu, matrices)?;
            matrices.replace_inputs(&self.inputs)?;
        }
        self.check(&step.name, &matrices.c.as_host_vec()?)
    }

    /// How it checks, in words.
    pub fn method(&self) -> String {
        let exactly = if self.exact_inputs.is_some() { ", of an exact second product" } else { "" };
        self.expected.method() + exactly
    }
}
