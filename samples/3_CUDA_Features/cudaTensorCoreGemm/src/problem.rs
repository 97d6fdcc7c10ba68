//! The matrices on the host, random or from files, and the check of their multiplication.

use crate::{
    Args,
    ladder::{Choice, Step},
    number::Number,
    padding::Operands,
};
use arrays::Input;
use rand::Rng;
use sdk::{
    Gpu,
    check::{Layout, RandomProduct},
};
use support::mma::Sum;
use tensor_core_gemm_kernels::Shape;

/// The device memory and the host memory that a problem of this m, n and k takes.
pub fn bytes<T: Number>(gpu: &Gpu, args: &Args, sides: [u128; 3]) -> (u128, u128) {
    let sizes @ [m, n, k] = sides.map(|side| side as usize);
    let shape = Shape { m, n, k };
    let scratch = primitives::Queue::gemm_scratch_bytes::<T>(
        gpu.info().multiprocessors,
        sides,
        !(k * size_of::<T>()).is_multiple_of(16),
    );
    let on_device =
        Operands::<T>::bytes(shape) + u128::from(args.kernel.includes_library()) * scratch;

    let problem = match args.files.are_given() {
        true => RandomProduct::<T>::bytes_given(sizes, T::epsilon(k)),
        false => RandomProduct::<T>::bytes(sizes, T::epsilon(k)),
    };
    // `--output` keeps C through the rest of its check, and through the later steps.
    let kept =
        u128::from(args.files.output.is_wanted()) * (1 + u128::from(args.kernel == Choice::All));
    let [.., c] = Operands::<T>::bytes_of_each(shape);
    (on_device, problem + (1 + kept) * c)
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
    let inputs = [a, by_column];
    let product =
        RandomProduct::given([m, n, k], Layout::ColumnMajor, epsilon, inputs, T::exact, rng);
    Ok(product.with_roundings(T::INNER_ROUNDINGS))
}

/// A is row-major, and B is column-major.
pub fn random<T: Number>(Shape { m, n, k }: Shape, rng: &mut impl Rng) -> RandomProduct<T> {
    RandomProduct::new([m, n, k], Layout::ColumnMajor, T::epsilon(k), T::random, T::exact, rng)
}

/// Checks the `step` that has just run, and returns its C if that `is_wanted`.
pub fn check<T: Number>(
    problem: &RandomProduct<T>,
    step: &Step<T>,
    operands: &mut Operands<T>,
    is_wanted: bool,
) -> sdk::Result<Option<Vec<Sum<T>>>> {
    let c = operands.download()?;
    let multiply = |[exact_a, exact_b]: &[Vec<T>; 2]| {
        operands.upload(exact_a, exact_b)?;
        operands.poison()?;
        operands.multiply(step)?;
        let [a, b] = problem.inputs();
        operands.upload(a, b)?;
        operands.download()
    };
    match is_wanted {
        true => problem.checked(step.name, c, multiply).map(Some),
        false => problem.check(step.name, c, multiply).map(|()| None),
    }
}
