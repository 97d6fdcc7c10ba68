//! Random matrices on the host, and the check of their multiplication.

use crate::{ladder::Step, number::Number, padding::Operands};
use rand::Rng;
use sdk::check::{Layout, RandomProduct};
use tensor_core_gemm_kernels::Shape;

/// The device memory and the host memory that a problem of this m, n and k takes.
pub fn bytes<T: Number>(sides: [u128; 3]) -> (u128, u128) {
    let sides @ [m, n, k] = sides.map(|side| side as usize);
    let shape = Shape { m, n, k };
    let [.., c] = Operands::<T>::bytes_of_each(shape);
    (Operands::<T>::bytes(shape), c + RandomProduct::<T>::bytes(sides, T::epsilon(k)))
}

/// A is row-major, and B is column-major.
pub fn random<T: Number>(Shape { m, n, k }: Shape, rng: &mut impl Rng) -> RandomProduct<T> {
    RandomProduct::new([m, n, k], Layout::ColumnMajor, T::epsilon(k), T::random, T::exact, rng)
}

/// Checks the `step` that has just run.
pub fn check<T: Number>(
    problem: &RandomProduct<T>,
    step: &Step<T>,
    operands: &mut Operands<T>,
) -> sdk::Result {
    problem.check(step.name, operands.download()?, |[exact_a, exact_b]| {
        operands.upload(exact_a, exact_b)?;
        operands.poison()?;
        operands.multiply(step)?;
        let [a, b] = problem.inputs();
        operands.upload(a, b)?;
        operands.download()
    })
}
