//! Multiplies two matrices with one of a ladder of kernels, and reports the rate.

mod ladder;
mod verify;

use cust::prelude::DeviceBuffer;
use ladder::{Choice, Ladder, Matrices};
use matrix_mul_kernels::Shape;
use rand::RngExt;
use sdk::{Error, Sample, check};
use std::{ops::RangeInclusive, process::ExitCode};
use verify::Verifier;

const PTX: &str = sdk::ptx!(matrix_mul_kernels);
const SIDE: RangeInclusive<usize> = 1..=u32::MAX as usize;

/// Multiplies two f32 matrices, C = A x B, and reports the rate.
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
}

impl Args {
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
    sdk::run(matrix_mul)
}

fn matrix_mul(args: Args, sample: &mut Sample) -> sdk::Result {
    let default =
        sample.default_size(Shape { m: 320, n: 640, k: 320 }, Shape { m: 70, n: 132, k: 52 });
    let shape @ Shape { m, n, k } = args.shape(default)?;
    let gpu = sample.open_device()?;
    let elements = [m * k, k * n, m * n].map(|count| count as u128);
    let bytes = elements.iter().sum::<u128>() * size_of::<f32>() as u128;
    let flags = if args.size.is_some() { "--size" } else { "--hA, --wA and --wB" };
    gpu.require_memory(flags, bytes, bytes + Verifier::bytes(shape))?;
    println!("[Matrix Multiply Using CUDA] - Starting...\n{gpu}\n");
    println!("MatrixA({k},{m}), MatrixB({n},{k})");

    let mut rng = sample.rng();
    let a: Vec<f32> = (0..m * k).map(|_| rng.random_range(-1.0..1.0)).collect();
    let b: Vec<f32> = (0..k * n).map(|_| rng.random_range(-1.0..1.0)).collect();
    let verifier = Verifier::new(&a, &b, shape, &mut rng);
    let mut matrices = Matrices {
        a: DeviceBuffer::from_slice(&a)?,
        b: DeviceBuffer::from_slice(&b)?,
        c: check::poisoned(m * n)?,
        shape,
    };

    println!("Computing result using CUDA Kernel...");
    let module = gpu.load(PTX)?;
    let steps = Ladder::new(&module, shape)?.choose(args.kernel, &gpu, &mut matrices)?;
    let mut results = Vec::new();
    for step in &steps {
        check::poison(&mut matrices.c)?;
        let time = gpu.time(|| step.launch(gpu.stream(), &mut matrices))?;
        verifier.check(&step.name, &matrices.c.as_host_vec()?)?;
        results.push((step, time.as_secs_f64()));
    }
    println!("done");

    // Each of the m * n sums takes k multiplications and k additions.
    let operations = 2 * (m * n) as u128 * k as u128;
    let gigaflops = |seconds: f64| operations as f64 / seconds / 1e9;
    if args.kernel == Choice::All {
        println!("\n{:<16}{:>12}{:>12}{:>10}", "Kernel", "GFlop/s", "msec", "of peak");
        for &(step, seconds) in &results {
            let (name, rate) = (&step.name, gigaflops(seconds));
            let share = gpu.info().peak_flops().map(|peak| format!("{:.0}%", rate * 1e11 / peak));
            let share = share.unwrap_or_else(|| "unknown".into());
            println!("{name:<16}{rate:>12.2}{:>12.3}{share:>10}", seconds * 1e3);
            sample.metric(name, rate, "GFlop/s");
        }
        println!();
    }
    if let Some(&(step, seconds)) = results.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
        println!("Kernel: {}", step.name);
        println!(
            "Performance= {:.2} GFlop/s, Time= {:.3} msec, Size= {operations} Ops, \
             WorkgroupSize= {} threads/block",
            gigaflops(seconds),
            seconds * 1e3,
            step.tile.threads
        );
        sample.detail("kernel", step.name.as_str());
        sample.metric("performance", gigaflops(seconds), "GFlop/s");
        sample.metric("time", seconds * 1e3, "ms");
    }
    println!("Compared with the host: {}", verifier.method());
    print!("Checking computed result for correctness: ");
    Ok(())
}
