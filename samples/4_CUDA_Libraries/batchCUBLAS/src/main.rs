//! One small GEMM leaves most of a GPU idle. This runs many in four ways.

use cuda_libraries::{Blas, CUBLAS};
use cust::stream::{Stream, StreamFlags};
use sdk::{Buffer, Error, Result, Sample, check, kernel, launch, module};
use std::{env, process::ExitCode};

const THREADS: u32 = 256;
const STREAMS: usize = 8;

/// Multiplies a batch of matrices with a Rust kernel, and in three ways with cuBLAS.
#[derive(clap::Parser)]
struct Args {
    /// The rows of each A and C [default: 128]
    #[arg(long, value_parser = sdk::count(1..=4096usize))]
    m: Option<usize>,
    /// The columns of each B and C [default: 128]
    #[arg(long, value_parser = sdk::count(1..=4096usize))]
    n: Option<usize>,
    /// The columns of each A, and the rows of each B [default: 128]
    #[arg(long, value_parser = sdk::count(1..=4096usize))]
    k: Option<usize>,
    /// The number of multiplications, which the SDK calls N [default: 10]
    #[arg(long, value_parser = sdk::count(1..=1usize << 24))]
    batch: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(batch_cublas)
}

fn batch_cublas(args: Args, sample: &mut Sample) -> Result {
    if env::args_os()
        .any(|word| word.to_string_lossy().trim_start_matches('-').split('=').next() == Some("N"))
    {
        return Err(Error::new(
            "flags ignore case here, so write --batch for the SDK's -N, or --n for the columns",
        ));
    }
    let gpu = sample.open_device()?;
    let bytes = |[m, n, k, batch]: [u128; 4]| {
        (4 * batch * (m * k + k * n + m * n), 4 * batch * (m * k + k * n + 2 * m * n))
    };
    let usual = || sample.default_size([128, 128, 128, 10], [9, 17, 13, 3]);
    let [m, n, k, batch] =
        gpu.fit("--m, --n, --k and --batch", [args.m, args.n, args.k, args.batch], usual, bytes)?;
    println!("{gpu}\n\n{batch} multiplications of {m} x {k} by {k} x {n}");
    // Eighths, whose products add up with no rounding, so every way must give the same bits.
    let (host_a, host_b) =
        (sample.random_addends(batch * m * k), sample.random_addends(batch * k * n));
    let (a, b) = (gpu.upload(&host_a)?, gpu.upload(&host_b)?);
    let mut measure = |name: &str, work: &dyn Fn(&mut Buffer<f32>) -> Result| {
        let mut c = gpu.upload(&vec![f32::NAN; batch * m * n])?;
        work(&mut c)?; // a library loads its kernels when they are first used
        // The wait covers every stream, so it is on the host's clock.
        let time = gpu
            .timer()
            .on_host_clock(true)
            .median(|| work(&mut c).and_then(|()| gpu.synchronize()))?;
        println!(
            "{name:<20}{:>10.1} GFlop/s",
            sample.billions(name, 2.0 * (batch * m * n * k) as f64, time, "GFlop/s")
        );
        c.download()
    };

    let module = module!(gpu, batch_cublas_kernels)?;
    let multiply_all = kernel!(module, batch_cublas_kernels::multiply_all)?;
    let blocks = gpu.resident_blocks(&multiply_all, THREADS)?;
    let ours = measure(
        "a naive kernel",
        &|c| launch!(multiply_all<<<blocks, THREADS>>>(m, n, k, &a, &b, c)),
    )?;
    let element = |at: usize| {
        let (matrix, column, row) = (at / (m * n), at / m % n, at % m);
        let (a, b) = (&host_a[matrix * m * k..], &host_b[matrix * k * n..]);
        (at, ours[at].into(), (0..k).map(|i| f64::from(a[i * m + row] * b[column * k + i])).sum())
    };
    check::close_at("C", check::places([m, n, batch], k).map(element), 0.0)?;
    println!("The kernel's result is right");

    let blas = Blas::new(&gpu)?;
    println!("With {CUBLAS}:");
    let one = |blas: &Blas, i: usize, c: &mut Buffer<f32>| {
        let part = |len: usize| i * len..(i + 1) * len;
        blas.gemm(
            [m, n, k],
            1.0,
            a.slice(part(m * k)),
            b.slice(part(k * n)),
            0.0,
            c.slice_mut(part(m * n)),
        )
    };
    let result = measure("one by one", &|c| (0..batch).try_for_each(|i| one(&blas, i, c)))?;
    check::equal("one by one: C", &result, &ours)?;

    // Streams let the multiplications overlap, but the host still pays for a launch each.
    let streams = (0..STREAMS)
        .map(|_| Ok(Stream::new(StreamFlags::DEFAULT, None)?))
        .collect::<Result<Vec<_>>>()?;
    // SAFETY: each multiplication writes its own part of C, always in the same stream, and the download waits for all.
    let handles = streams
        .iter()
        .map(|stream| unsafe { Blas::on(&gpu, stream) })
        .collect::<Result<Vec<_>>>()?;
    let result =
        measure("in streams", &|c| (0..batch).try_for_each(|i| one(&handles[i % STREAMS], i, c)))?;
    check::equal("in streams: C", &result, &ours)?;

    let result = measure("as one batch", &|c| blas.gemm([m, n, k], 1.0, &a, &b, 0.0, c))?;
    check::equal("as one batch: C", &result, &ours)
}
