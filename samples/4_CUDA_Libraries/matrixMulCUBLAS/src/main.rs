//! Multiplies the same matrices with our GEMM and with cuBLAS's.
#![forbid(unsafe_code)]

use cuda_libraries::{Blas, CUBLAS};
use primitives::{Matrix, Primitives, Queue};
use rand::RngExt;
use sdk::{
    Buffer, Gpu, Result, Sample,
    check::{Layout, Product, RandomProduct},
};
use std::{process::ExitCode, time::Duration};

const EPSILON: f64 = f32::EPSILON as f64;

/// Times a matrix multiplication by the primitives library, and by cuBLAS.
#[derive(clap::Parser)]
struct Args {
    /// Make m, n and k this multiple of 128, 64 and 96 [default: 5]
    #[arg(long, value_parser = sdk::count(1..=512usize), conflicts_with_all = ["m", "n", "k"])]
    sizemult: Option<usize>,
    /// The rows of A and C
    #[arg(long, value_parser = sdk::count(1..=1usize << 24))]
    m: Option<usize>,
    /// The columns of B and C
    #[arg(long, value_parser = sdk::count(1..=1usize << 24))]
    n: Option<usize>,
    /// The columns of A, and the rows of B
    #[arg(long, value_parser = sdk::count(1..=1usize << 24))]
    k: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(matrix_mul_cublas)
}

fn matrix_mul_cublas(args: Args, sample: &mut Sample) -> Result {
    let gpu = sample.open_device()?;
    let (flags, given) = match args.sizemult {
        Some(multiple) => ("--sizemult", [128, 64, 96].map(|side| Some(multiple * side))),
        None => ("--m, --n and --k", [args.m, args.n, args.k]),
    };
    let bytes = |sides @ [m, n, k]: [u128; 3]| {
        (
            4 * (m * k + k * n + m * n),
            4 * m * n + RandomProduct::<f32>::bytes(sides.map(|it| it as usize), EPSILON),
        )
    };
    let sides @ [m, n, k] =
        gpu.fit(flags, given, || sample.default_size([640, 320, 480], [67, 33, 45]), bytes)?;
    println!("{gpu}\n\nMatrixA({m},{k}), MatrixB({k},{n}), MatrixC({m},{n})");
    let problem = RandomProduct::new(
        sides,
        Layout::RowMajor,
        EPSILON,
        |rng| rng.random_range(-1.0..1.0),
        Product::exact_input,
        &mut sample.rng(),
    );
    let flops = 2.0 * m as f64 * n as f64 * k as f64;

    let primitives = Primitives::load(&gpu)?;
    let mut queue = Queue::new(&primitives)?;
    let ours = measure("primitives", &gpu, &problem, m * n, &mut |a, b, c| {
        queue.gemm(
            1.0,
            Matrix::row_major(a, m, k),
            Matrix::row_major(b, k, n),
            0.0,
            Matrix::row_major(c, m, n),
        )
    })?;
    println!("The kernel's result is right");
    println!(
        "primitives: Performance= {:.2} GFlop/s",
        sample.billions("primitives", flops, ours, "GFlop/s")
    );

    // cuBLAS is column-major, so to it our matrices are their transposes. Since (A B)ᵀ is Bᵀ Aᵀ, it gives our C
    // if B comes first. Nothing is moved.
    let blas = Blas::new(&gpu)?;
    let theirs = measure("cuBLAS", &gpu, &problem, m * n, &mut |a, b, c| {
        blas.gemm([n, m, k], 1.0, b, a, 0.0, c)
    })?;
    println!(
        "{CUBLAS}: Performance= {:.2} GFlop/s",
        sample.billions("cuBLAS", flops, theirs, "GFlop/s")
    );
    println!("Our rate is {:.2} of cuBLAS's", theirs.div_duration_f64(ours));
    Ok(())
}

/// Queues C = A B.
type Gemm<'a> = dyn FnMut(&Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>) -> Result + 'a;

/// Times a `gemm` whose C has `len` elements, and checks that.
fn measure(
    name: &str,
    gpu: &Gpu,
    problem: &RandomProduct<f32>,
    len: usize,
    gemm: &mut Gemm,
) -> Result<Duration> {
    let mut run = |[a, b]: &[Vec<f32>; 2]| {
        let (a, b, mut c) = (gpu.upload(a)?, gpu.upload(b)?, gpu.upload(&vec![f32::NAN; len])?);
        gemm(&a, &b, &mut c)?; // a library loads its kernels when they are first used
        let time = gpu.time(|| gemm(&a, &b, &mut c))?;
        Result::Ok((c.download()?, time))
    };
    let (c, time) = run(problem.inputs())?;
    problem.check(name, c, |exact| Ok(run(exact)?.0)).map(|()| time)
}
