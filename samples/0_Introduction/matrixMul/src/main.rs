//! Multiplies two matrices with one of a ladder of kernels, and reports the rate.

mod compare;
mod ladder;
mod number;
mod problem;

use ladder::{Choice, Ladder, Matrices};
use matrix_mul_kernels::Shape;
use number::{Number, Precision};
use problem::Problem;
use sdk::{Error, Rates, Sample, check};
use std::{ops::RangeInclusive, process::ExitCode};

const PTX: &str = sdk::ptx!(matrix_mul_kernels);
const SIDE: RangeInclusive<usize> = 1..=u32::MAX as usize;

/// Multiplies two matrices, C = A x B, and reports the rate.
#[derive(clap::Parser)]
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
    /// The type of the elements: f32 or f64
    #[arg(long, value_enum, default_value_t)]
    precision: Precision,
    /// Race the GPU, copies included, against the CPU, and find the size at which they break even
    #[arg(long, conflicts_with = "kernel")]
    compare_cpu: bool,
}

impl Args {
    fn has_size(&self) -> bool {
        [self.a_width, self.a_height, self.b_width, self.b_height, self.size]
            .iter()
            .any(Option::is_some)
    }

    fn size_flags(&self) -> &'static str {
        if self.size.is_some() { "--size" } else { "--hA, --wA and --wB" }
    }

    fn shape(&self, default: Shape) -> sdk::Result<Shape> {
        if let Some((width, height)) = self.a_width.zip(self.b_height).filter(|(w, h)| w != h) {
            return Err(Error::new(format!("--wA={width} and --hB={height} must be equal")));
        }
        Ok(Shape {
            m: self.a_height.or(self.size).unwrap_or(default.m),
            n: self.b_width.or(self.size).unwrap_or(default.n),
            k: self.a_width.or(self.b_height).or(self.size).unwrap_or(default.k),
        })
    }
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| match (args.precision, args.compare_cpu) {
        (Precision::Single, false) => matrix_mul::<f32>(args, sample),
        (Precision::Double, false) => matrix_mul::<f64>(args, sample),
        (Precision::Single, true) => compare::with_cpu::<f32>(&args, sample),
        (Precision::Double, true) => compare::with_cpu::<f64>(&args, sample),
    })
}

fn matrix_mul<T: Number>(args: Args, sample: &mut Sample) -> sdk::Result {
    let default =
        sample.default_size(Shape { m: 320, n: 640, k: 320 }, Shape { m: 70, n: 132, k: 52 });
    let shape @ Shape { m, n, k } = args.shape(default)?;
    let gpu = sample.open_device()?;
    Problem::<T>::require_memory(&gpu, args.size_flags(), shape)?;
    println!("[Matrix Multiply Using CUDA] - Starting...\n{gpu}\n");
    println!("MatrixA({k},{m}), MatrixB({n},{k})");

    let problem = Problem::<T>::random(shape, &mut sample.rng());
    let mut matrices = Matrices::upload(&problem.a, &problem.b, shape)?;

    // Each of the m * n sums takes k multiplications and k additions.
    let operations = 2 * (m * n) as u128 * k as u128;
    let mut rates = Rates::new("GFlop/s", operations as f64, T::peak(gpu.info())?);
    println!("Computing result using CUDA Kernel...");
    let module = gpu.load(PTX)?;
    let steps = Ladder::new(&module, shape)?.choose(args.kernel, &gpu, &mut matrices)?;
    for step in &steps {
        check::poison(&mut matrices.c)?;
        rates.add(&step.name, gpu.time(|| step.launch(gpu.stream(), &mut matrices))?);
        problem.check(&step.name, &matrices.c.as_host_vec()?)?;
    }
    println!("done");

    let fastest = rates.report(sample)?;
    println!(
        "Performance= {:.2} GFlop/s, Time= {:.3} msec, Size= {operations} Ops, \
         WorkgroupSize= {} threads/block",
        fastest.rate,
        fastest.seconds * 1e3,
        steps[fastest.index].tile.threads
    );
    println!("Compared with the host: {}", problem.method());
    print!("Checking computed result for correctness: ");
    Ok(())
}
