//! Random matrices on the host, and what their product must be.

use crate::{ladder::Step, number::Number, padding::Operands};
use rand::Rng;
use sdk::check::Product;
use std::iter::repeat_with;
use tensor_core_gemm_kernels::Shape;

pub struct Problem<T> {
    /// A, which is row-major, and B, which is column-major.
    pub inputs: [Vec<T>; 2],
    /// Where rounding could hide a wrong result, the check uses these instead, whose sums are exact.
    /// They are not timed: a GPU draws less power on numbers with few bits, and runs faster.
    exact_inputs: Option<[Vec<T>; 2]>,
    shape: Shape,
    expected: Product,
}

impl<T: Number> Problem<T> {
    fn needs_exact_inputs(Shape { m, n, k }: Shape) -> bool {
        Product::needs_exact_inputs([m, n, k], T::epsilon(k))
    }

    /// The device memory and the host memory that a problem of this m, n and k takes.
    pub fn bytes(sides: [u128; 3]) -> (u128, u128) {
        let sides @ [m, n, k] = sides.map(|side| side as usize);
        let shape = Shape { m, n, k };
        let [a, b, c] = Operands::<T>::bytes_of_each(shape);
        let copies = if Self::needs_exact_inputs(shape) { 2 } else { 1 };
        (Operands::<T>::bytes(shape), copies * (a + b) + c + Product::bytes(sides))
    }

    pub fn random<R: Rng>(shape @ Shape { m, n, k }: Shape, rng: &mut R) -> Self {
        let mut pair = |element: fn(&mut R) -> T| {
            [m * k, n * k].map(|len| Vec::from_iter(repeat_with(|| element(rng)).take(len)))
        };
        let inputs = pair(T::random);
        let exact_inputs = Self::needs_exact_inputs(shape).then(|| pair(T::exact));
        let [a, b] = exact_inputs.as_ref().unwrap_or(&inputs);
        let expected =
            Product::new([m, n, k], |i, j| a[i * k + j].into(), |i, j| b[j * k + i].into(), rng);
        Self { inputs, exact_inputs, shape, expected }
    }

    /// Checks the `step` that has just run.
    pub fn check(&self, step: &Step<T>, operands: &mut Operands<T>) -> sdk::Result {
        let Shape { n, k, .. } = self.shape;
        let mut epsilon = T::epsilon(k);
        if let Some([a, b]) = &self.exact_inputs {
            operands.upload(a, b)?;
            operands.poison()?;
            operands.multiply(step)?;
            operands.upload(&self.inputs[0], &self.inputs[1])?;
            epsilon = 0.0;
        }
        let c = operands.download()?;
        self.expected.check(step.name, |row, column| c[row * n + column].into(), epsilon)
    }

    /// How it checks, in words.
    pub fn method(&self) -> String {
        let exactly = if self.exact_inputs.is_some() { ", of an exact second product" } else { "" };
        self.expected.method() + exactly
    }
}
