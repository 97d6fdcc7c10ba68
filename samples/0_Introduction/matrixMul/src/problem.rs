//! The matrices on the host, random or from files, and the check of their multiplication.

use crate::{
    ladder::{Matrices, Step},
    number::Number,
};
use arrays::Input;
use matrix_mul_kernels::Shape;
use rand::{Rng, RngExt};
use sdk::{
    Gpu,
    check::{self, Layout, Product, RandomProduct},
};

/// The device memory and the host memory that a problem of this m, n and k takes.
pub fn bytes<T: Number>(sides @ [m, n, k]: [u128; 3]) -> (u128, u128) {
    let [a, b, c] = [m * k, k * n, m * n].map(|count| count * size_of::<T>() as u128);
    (a + b + c, c + RandomProduct::<T>::bytes(sides.map(|side| side as usize), T::EPSILON.into()))
}

/// The same with the second product that a user's own is checked by.
pub fn bytes_of_files<T: Number>(sides: [u128; 3]) -> (u128, u128) {
    let (on_device, on_host) = bytes::<T>(sides);
    (on_device, 2 * on_host)
}

pub fn read<T: Number>(
    [a, b]: [Input; 2],
    Shape { m, n, k }: Shape,
    rng: &mut impl Rng,
) -> sdk::Result<RandomProduct<T>> {
    let (inputs, epsilon) = ([a.read()?, b.read()?], T::EPSILON.into());
    Ok(RandomProduct::given(
        [m, n, k],
        Layout::RowMajor,
        epsilon,
        inputs,
        |rng| Product::exact_input(rng).into(),
        rng,
    ))
}

pub fn random<T: Number>(Shape { m, n, k }: Shape, rng: &mut impl Rng) -> RandomProduct<T> {
    RandomProduct::new(
        [m, n, k],
        Layout::RowMajor,
        T::EPSILON.into(),
        |rng| rng.random_range(T::from(-1.0)..T::from(1.0)),
        |rng| Product::exact_input(rng).into(),
        rng,
    )
}

/// Checks the `step` that has just run.
pub fn check<T: Number>(
    problem: &RandomProduct<T>,
    step: &Step<T>,
    gpu: &Gpu,
    matrices: &mut Matrices<T>,
) -> sdk::Result {
    problem.check(&step.name, matrices.c.as_host_vec()?, |exact_inputs| {
        matrices.replace_inputs(exact_inputs)?;
        check::poison(&mut matrices.c)?;
        step.launch(gpu, matrices)?;
        matrices.replace_inputs(problem.inputs())?;
        Ok(matrices.c.as_host_vec()?)
    })
}
