//! Multiplies two matrices on the tensor cores with one of a ladder of kernels, and reports the rate.

mod hopper;
mod ladder;
mod number;

use cust::prelude::DeviceBuffer;
use ladder::{Choice, Ladder, Matrices};
use number::{Number, Type};
use sdk::{Error, Rates, Sample, check};
use std::{ops::RangeInclusive, process::ExitCode};
use support::mma::{Tf32, bf16, f16};
use tensor_core_gemm_kernels::Shape;

const SIDE: RangeInclusive<usize> = 1..=1 << 30;

/// Multiplies two matrices on the tensor cores, C = A x B, and reports the rate.
#[derive(clap::Parser)]
struct Args {
    /// The type of A and B. A link such as bf16TensorCoreGemm changes the default
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value_t = Type::from_program_name())]
    element: Type,
    /// The rows of A and of C
    #[arg(long, value_parser = sdk::count(SIDE))]
    m: Option<usize>,
    /// The columns of B and of C
    #[arg(long, value_parser = sdk::count(SIDE))]
    n: Option<usize>,
    /// The length of each dot product
    #[arg(long, value_parser = sdk::count(SIDE))]
    k: Option<usize>,
    /// Every side that the flags above do not give [default: the SDK's, 4096 or 8192]
    #[arg(long, value_name = "N", value_parser = sdk::count(SIDE))]
    size: Option<usize>,
    /// The step of the ladder to run. The SDK's numbers, 0 to 2, choose the nearest
    #[arg(long, value_enum, default_value_t)]
    kernel: Choice,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| match args.element {
        Type::F16 => multiply::<f16>(args, sample),
        Type::Bf16 => multiply::<bf16>(args, sample),
        Type::Tf32 => multiply::<Tf32>(args, sample),
        Type::F64 => multiply::<f64>(args, sample),
        Type::I8 => multiply::<i8>(args, sample),
    })
}

fn multiply<T: Number>(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    if gpu.info().capability < (8, 0) {
        return Err(Error::waived("`mma.sync` with `cp.async` needs compute capability 8.0"));
    }
    let default = || sample.default_size_on(&gpu, T::SDK_SIZE, [512; 3], [140, 270, 200]);
    let given = [args.m, args.n, args.k].map(|side| side.or(args.size));
    let default = if given.contains(&None) { default() } else { [0; 3] };
    let sizes @ [m, n, k] = [0, 1, 2].map(|i| given[i].unwrap_or(default[i]));

    // Wide accesses need aligned rows, so the matrices are padded with zeros, which change no sum.
    let shape = Shape { m, n: n.next_multiple_of(2), k: k.next_multiple_of(16 / size_of::<T>()) };
    let bytes = ((m + shape.n) * shape.k) as u128 * size_of::<T>() as u128
        + (m * shape.n) as u128 * size_of::<T::Sum>() as u128;
    let flags = if args.size.is_some() { "--size" } else { "--m, --n and --k" };
    gpu.require_memory(flags, bytes, bytes + check::Product::bytes(sizes))?;
    println!("{gpu}\n\nType: {}\nM: {m}\nN: {n}\nK: {k}", T::DESCRIPTION);

    let mut rng = sample.rng();
    let mut random_lines = |count: usize, padded_count: usize| {
        let mut matrix = vec![T::default(); padded_count * shape.k];
        for line in matrix.chunks_mut(shape.k).take(count) {
            line[..k].fill_with(|| T::random(&mut rng));
        }
        matrix
    };
    let (a, b) = (random_lines(m, m), random_lines(n, shape.n));
    let in_a = |row: usize, i: usize| a[row * shape.k + i].into();
    let in_b = |i: usize, column: usize| b[column * shape.k + i].into();
    let expected = check::Product::new(sizes, in_a, in_b, &mut rng);
    let mut matrices = Matrices {
        a: DeviceBuffer::from_slice(&a)?,
        b: DeviceBuffer::from_slice(&b)?,
        c: check::poisoned(m * shape.n)?,
        shape,
    };

    // Each of the m * n sums takes k multiplications and k additions.
    let operations = 2.0 * (m * n) as f64 * k as f64;
    let mut rates = Rates::new(T::UNIT, operations, T::peak(gpu.info()));
    let ladder = Ladder::load(&gpu)?;
    for step in ladder.choose(args.kernel, &mut matrices)? {
        check::poison(&mut matrices.c)?;
        rates.add(step.name, gpu.time(|| step.launch(&mut matrices))?);
        let c = matrices.c.as_host_vec()?;
        expected.check(step.name, |row, column| c[row * shape.n + column].into(), T::epsilon(k))?;
    }

    let fastest = rates.report(sample)?;
    println!("Time: {:.6} ms", fastest.seconds * 1e3);
    println!("{}: {:.2}", T::SDK_UNIT, fastest.rate / 1e3);
    println!("Compared with the host: {}", expected.method());
    sample.detail("type", T::DESCRIPTION);
    Ok(())
}
