//! Multiplies two matrices on the tensor cores with one of a ladder of kernels, and reports the rate.

mod hopper;
mod ladder;
mod library;
mod number;
mod padding;
mod problem;

use arrays::{Factors, Input};
use ladder::{Choice, Ladder, Matrices, Product};
use number::{Number, Type};
use padding::Operands;
use primitives::{Matrix, Queue, Slice, SliceMut};
use sdk::{Error, Gpu, Kernel, Rates, Sample, launch};
use std::{
    ops::{Range, RangeInclusive},
    process::ExitCode,
    time::Duration,
};
use support::mma::{Fp8, Sum, Tf32, bf16, f16};
use tensor_core_gemm_kernels::{Shape, THREADS, Tile};

const SIDE: RangeInclusive<usize> = 1..=1 << 30;

/// Multiplies two matrices on the tensor cores, C = A x B, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input_a", |it| it.conflicts_with_all(["m", "n", "k", "size"])))]
struct Args {
    /// The type of A and B [default: that of a link such as bf16TensorCoreGemm, or of the files, or f16]
    #[arg(long = "type", value_name = "TYPE", value_enum)]
    element: Option<Type>,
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
    /// The step of the ladder to run. The SDK's numbers, 0 to 2 (dmma's to 3), choose the nearest
    #[arg(long, value_enum, default_value_t)]
    kernel: Choice,
    #[command(flatten)]
    files: Factors,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| {
        let files = args.files.open()?;
        let of_files =
            files.as_ref().map(|(inputs, _)| Type::holding(inputs.each_ref().map(Input::stored)));
        match args.element.or(Type::from_program_name()).or(of_files).unwrap_or(Type::F16) {
            Type::F16 => multiply::<f16>(args, files, sample),
            Type::Bf16 => multiply::<bf16>(args, files, sample),
            Type::Tf32 => multiply::<Tf32>(args, files, sample),
            Type::Fp8 => multiply::<Fp8>(args, files, sample),
            Type::F64 => multiply::<f64>(args, files, sample),
            Type::I8 => multiply::<i8>(args, files, sample),
        }
    })
}

fn multiply<T: Number>(
    args: Args,
    files: Option<([Input; 2], [usize; 3])>,
    sample: &mut Sample,
) -> sdk::Result {
    let gpu = sample.open_device()?;
    if gpu.info().capability < (8, 0) {
        return Err(Error::waived("`mma.sync` with `cp.async` needs compute capability 8.0"));
    }
    let default = || sample.default_size_on(&gpu, T::SDK_SIZE, [512; 3], [140, 270, 200]);
    let given = [args.m, args.n, args.k].map(|side| side.or(args.size));
    let bytes = |sides| problem::bytes::<T>(&gpu, &args, sides);
    let [m, n, k] = match &files {
        Some((_, sides)) => gpu.fit("--inputA and --inputB", sides.map(Some), default, bytes)?,
        None => gpu.fit("--size, --m, --n and --k", given, default, bytes)?,
    };
    let shape = Shape { m, n, k };
    println!("{gpu}\n\nType: {}\nM: {m}\nN: {n}\nK: {k}", T::DESCRIPTION);

    let ladder = Ladder::load::<T>(&gpu, args.kernel)?;
    let problem = match files {
        Some((inputs, _)) => problem::read::<T>(inputs, shape, &mut sample.rng())?,
        None => problem::random::<T>(shape, &mut sample.rng()),
    };
    let mut operands = Operands::new(&gpu, ladder.module(), shape, problem.inputs())?;

    // Each of the m * n dot products takes k multiplications and k additions.
    let operations = 2.0 * (m * n) as f64 * k as f64;
    let mut rates = Rates::new(T::UNIT, operations, T::peak(gpu.info()));
    let steps = ladder.choose(&mut operands)?;
    let (mut best, mut output) = (Duration::MAX, None);
    for step in &steps {
        operands.poison()?;
        let time = gpu.time(|| operands.multiply(step))?;
        rates.add(step.name, time);
        let is_wanted = args.files.output.is_wanted() && time < best;
        if let Some(c) = problem::check(&problem, step, &mut operands, is_wanted)? {
            (best, output) = (time, Some(c));
        }
    }

    let fastest = rates.report(sample)?;
    println!("Time: {:.6} ms", fastest.seconds * 1e3);
    println!("{}: {:.2}", T::SDK_UNIT, fastest.rate / 1e3);
    println!("Compared with the host: {}", problem.method());
    sample.detail("type", T::DESCRIPTION);
    if let Some(c) = output {
        args.files.output.write(&[m, n], &c)?;
    }
    Ok(())
}

/// Queues the multiplication of some `rows` of A by B, with a block for each `tile` of those rows of C.
fn multiply_rows<T: Number>(
    gpu: &Gpu,
    kernel: &Kernel<Product<T>>,
    tile: Tile,
    matrices: &mut Matrices<T>,
    rows: Range<usize>,
) -> sdk::Result {
    let Matrices { ref a, ref b, ref mut c, shape: Shape { n, k, .. } } = *matrices;
    let a = a.index(rows.start * k..rows.end * k);
    let mut c = c.index(rows.start * n..rows.end * n);
    let shape = Shape { m: rows.len(), n, k };
    let blocks =
        u32::try_from(tile.blocks(shape)).map_err(|_| Error::new("C has too many tiles"))?;
    let (threads, shared_bytes, stream) = (THREADS as u32, tile.shared_bytes as u32, gpu.stream());
    // SAFETY: the slices have this shape and padded rows, and the tile is the kernel's.
    unsafe { launch!(kernel<<<blocks, threads, shared_bytes, stream>>>(&a, b, &mut c, shape)) }
}

/// Queues C = 1 * A x B + 0 * C with the library, which is what a program of your own would call.
fn multiply_with_library<T: Number>(
    queue: &mut Queue,
    a: Slice<T>,
    b: Slice<T>,
    c: SliceMut<Sum<T>>,
    Shape { m, n, k }: Shape,
) -> sdk::Result {
    let (a, b) = (Matrix::row_major(a, m, k), Matrix::column_major(b, k, n));
    queue.gemm(1u8.into(), a, b, 0u8.into(), Matrix::row_major(c, m, n))
}
