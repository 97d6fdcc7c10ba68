//! Multiplies two matrices with one of a ladder of kernels, and reports the rate.

mod compare;
mod ladder;
mod number;
mod problem;

use arrays::{Factors, Input, Stored};
use ladder::{Choice, Ladder, Matrices, SafeGemm};
use matrix_mul_kernels::{Shape, Tile};
use number::{Number, Precision};
use primitives::{Matrix, Primitives, Queue, Slice, SliceMut};
use sdk::{Error, Kernel, Rates, Sample, check, launch};
use std::{ops::RangeInclusive, process::ExitCode, time::Duration};

const PTX: &str = sdk::ptx!(matrix_mul_kernels);
const SIDE: RangeInclusive<usize> = 1..=u32::MAX as usize;
const SIZE_FLAGS: &str = "--size, --hA, --wA, --hB and --wB";
const FILE_FLAGS: &str = "--inputA and --inputB";

/// Multiplies two matrices, C = A x B, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input_a", |it| it.conflicts_with_all(["a_width", "a_height", "b_width", "b_height", "size"])))]
struct Args {
    /// The width of A [default: the height of B, or 320]
    #[arg(long = "wA", value_name = "K", value_parser = sdk::count(SIDE))]
    a_width: Option<usize>,
    /// The height of A [default: 320]
    #[arg(long = "hA", value_name = "M", value_parser = sdk::count(SIDE))]
    a_height: Option<usize>,
    /// The width of B [default: 640]
    #[arg(long = "wB", value_name = "N", value_parser = sdk::count(SIDE))]
    b_width: Option<usize>,
    /// The height of B, which must equal the width of A
    #[arg(long = "hB", value_name = "K", value_parser = sdk::count(SIDE))]
    b_height: Option<usize>,
    /// Every side that the flags above do not give
    #[arg(long, value_name = "N", value_parser = sdk::count(SIDE))]
    size: Option<usize>,
    /// The step of the ladder to run
    #[arg(long, value_enum, default_value_t)]
    kernel: Choice,
    /// The type of the elements: f32 or f64 [default: single, unless a file has other numbers than f32]
    #[arg(long, value_enum)]
    precision: Option<Precision>,
    /// Race the GPU, copies included, against the CPU, and find the size at which they break even
    #[arg(long, conflicts_with_all = ["kernel", "input_a", "output"])]
    compare_cpu: bool,
    #[command(flatten)]
    files: Factors,
}

impl Args {
    /// The m, n and k that the flags give.
    fn sides(&self) -> sdk::Result<[Option<usize>; 3]> {
        if let Some((width, height)) = self.a_width.zip(self.b_height).filter(|(w, h)| w != h) {
            return Err(Error::new(format!("--wA={width} and --hB={height} must be equal")));
        }
        let sides = [self.a_height, self.b_width, self.a_width.or(self.b_height)];
        Ok(sides.map(|side| side.or(self.size)))
    }
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| {
        let files = args.files.open()?;
        let is_wide = |it: &Input| !matches!(it.stored(), Stored::Float(..=32));
        let needs_double = files.iter().flat_map(|(inputs, _)| inputs).any(is_wide);
        let usual = if needs_double { Precision::Double } else { Precision::Single };
        match (args.precision.unwrap_or(usual), args.compare_cpu) {
            (Precision::Single, false) => matrix_mul::<f32>(args, files, sample),
            (Precision::Double, false) => matrix_mul::<f64>(args, files, sample),
            (Precision::Single, true) => compare::with_cpu::<f32>(&args, sample),
            (Precision::Double, true) => compare::with_cpu::<f64>(&args, sample),
        }
    })
}

fn matrix_mul<T: Number>(
    args: Args,
    files: Option<([Input; 2], [usize; 3])>,
    sample: &mut Sample,
) -> sdk::Result {
    let given = args.sides()?;
    let gpu = sample.open_device()?;
    let default = || sample.default_size([320, 640, 320], [70, 132, 52]);
    let bytes = |sides| problem::bytes::<T>(&gpu, &args, sides);
    let [m, n, k] = match &files {
        Some((_, sides)) => gpu.fit(FILE_FLAGS, sides.map(Some), default, bytes)?,
        None => gpu.fit(SIZE_FLAGS, given, default, bytes)?,
    };
    let shape = Shape { m, n, k };
    println!("[Matrix Multiply Using CUDA] - Starting...\n{gpu}\n");
    println!("MatrixA({k},{m}), MatrixB({n},{k})");

    let problem = match files {
        Some((inputs, _)) => problem::read::<T>(inputs, shape, &mut sample.rng())?,
        None => problem::random::<T>(shape, &mut sample.rng()),
    };
    let mut matrices = Matrices::upload(problem.inputs(), shape)?;

    // Each of the m * n dot products takes k multiplications and k additions.
    let operations = 2 * (m * n) as u128 * k as u128;
    let mut rates = Rates::new("GFlop/s", operations as f64, T::peak(gpu.info())?);
    println!("Computing result using CUDA Kernel...");
    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(&gpu)?);
    let steps =
        Ladder::new(&module, &primitives, shape)?.choose(args.kernel, &gpu, &mut matrices)?;
    let (mut best, mut output) = (Duration::MAX, None);
    for step in &steps {
        check::poison(&mut matrices.c)?;
        let time = gpu.time(|| step.launch(&gpu, &mut matrices))?;
        rates.add(&step.name, time);
        let is_wanted = args.files.output.is_wanted() && time < best;
        if let Some(c) = problem::check(&problem, step, &gpu, &mut matrices, is_wanted)? {
            (best, output) = (time, Some(c));
        }
    }
    println!("done");

    let fastest = rates.report(sample)?;
    println!(
        "Performance= {:.2} GFlop/s, Time= {:.3} msec, Size= {operations} Ops, \
         WorkgroupSize= {} threads/block",
        fastest.rate,
        fastest.seconds * 1e3,
        steps[fastest.index].threads()
    );
    println!("Compared with the host: {}", problem.method());
    if let Some(c) = output {
        args.files.output.write(&[m, n], &c)?;
    }
    print!("Checking computed result for correctness: ");
    Ok(())
}

/// Queues C = A x B with the naive or the tiled kernel: a thread for each element of C, and a block for
/// each tile. `ladder.rs` has the launch of the later steps.
fn multiply<T: Number>(
    kernel: &Kernel<SafeGemm<T>>,
    tile: Tile,
    matrices: &mut Matrices<T>,
) -> sdk::Result {
    let Matrices { ref a, ref b, ref mut c, shape } = *matrices;
    let grid = (shape.n.div_ceil(tile.columns), shape.m.div_ceil(tile.rows));
    let block = (tile.columns, tile.rows);
    launch!(kernel<<<grid, block>>>(a, b, (c, shape.n), shape))
}

/// Queues C = 1 * A x B + 0 * C with the library, which is what a program of your own would call.
fn multiply_with_library<T: Number>(
    queue: &mut Queue,
    a: Slice<T>,
    b: Slice<T>,
    c: SliceMut<T>,
    Shape { m, n, k }: Shape,
) -> sdk::Result {
    let (a, b) = (Matrix::row_major(a, m, k), Matrix::row_major(b, k, n));
    queue.gemm(T::from(1.0), a, b, T::from(0.0), Matrix::row_major(c, m, n))
}
