//! The matrices on the host, random or from files, and the check of their multiplication.

use crate::{
    Args,
    ladder::{Choice, Matrices, Step},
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
pub fn bytes<T: Number>(gpu: &Gpu, args: &Args, sides @ [m, n, k]: [u128; 3]) -> (u128, u128) {
    let [a, b, c] = [m * k, k * n, m * n].map(|count| count * size_of::<T>() as u128);
    // Only `f64` goes to the tensor cores, which cannot read a row-major B.
    let scratch = primitives::Queue::gemm_scratch_bytes::<T>(
        gpu.info().multiprocessors,
        sides,
        size_of::<T>() == 8,
    );
    let on_device = a + b + c + u128::from(args.kernel.includes_library()) * scratch;

    let (sides, epsilon) = (sides.map(|side| side as usize), T::EPSILON.into());
    let problem = match args.files.are_given() {
        true => RandomProduct::<T>::bytes_given(sides, epsilon),
        false => RandomProduct::<T>::bytes(sides, epsilon),
    };
    // `--output` keeps C through the rest of its check, and through the later steps.
    let kept =
        u128::from(args.files.output.is_wanted()) * (1 + u128::from(args.kernel == Choice::All));
    (on_device, problem + (1 + kept) * c)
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

/// Checks the `step` that has just run, and returns its C if that `is_wanted`.
pub fn check<T: Number>(
    problem: &RandomProduct<T>,
    step: &Step<T>,
    gpu: &Gpu,
    matrices: &mut Matrices<T>,
    is_wanted: bool,
) -> sdk::Result<Option<Vec<T>>> {
    let c = matrices.c.as_host_vec()?;
    let multiply = |exact_inputs: &[Vec<T>; 2]| {
        matrices.replace_inputs(exact_inputs)?;
        check::poison(&mut matrices.c)?;
        step.launch(gpu, matrices)?;
        matrices.replace_inputs(problem.inputs())?;
        Ok(matrices.c.as_host_vec()?)
    };
    match is_wanted {
        true => problem.checked(&step.name, c, multiply).map(Some),
        false => problem.check(&step.name, c, multiply).map(|()| None),
    }
}
