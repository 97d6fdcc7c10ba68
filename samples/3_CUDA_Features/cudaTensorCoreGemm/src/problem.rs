//! The matrices on the host, random or from files, and the check of their multiplication.

use crate::{ladder::Step, number::Number, padding::Operands};
use arrays::Input;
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

/// The same with the second product that a user's own is checked by.
pub fn bytes_of_files<T: Number>(sides: [u128; 3]) -> (u128, u128) {
    let (on_device, on_host) = bytes::<T>(sides);
    (on_device, 2 * on_host)
}

pub fn read<T: Number>(
    inputs: [Input; 2],
    Shape { m, n, k }: Shape,
    rng: &mut impl Rng,
) -> sdk::Result<RandomProduct<T>> {
    let (name, epsilon) = (T::DESCRIPTION.split(',').next().unwrap_or_default(), T::epsilon(k));
    let round = |value| (T::round(value), T::round(value).into());
    let [a, b] = inputs.map(|input| input.read_with(name, epsilon == 0.0, round));
    let (a, by_row) = (a?, b?);
    let by_column = (0..n * k).map(|at| by_row[at % k * n + at / k]).collect();
    drop(by_row);
    Ok(RandomProduct::given([m, n, k], Layout::ColumnMajor, epsilon, [a, by_column], T::exact, rng))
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
