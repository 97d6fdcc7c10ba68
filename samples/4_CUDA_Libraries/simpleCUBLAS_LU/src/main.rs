//! Factorises a batch of small matrices as P A = L U, with a Rust kernel and with cuBLAS.

use cuda_libraries::{Blas, CUBLAS, Raw, functions, input, int, output};
use sdk::{Buffer, Error, Result, Sample, check, kernel, launch, module, peer};
use std::{ffi::c_int, process::ExitCode};

const THREADS: u32 = 128;

// `Blas` does not wrap this one. Any function of a library can be declared as its header has it.
functions! {
    CUBLAS;
    fn cublasDgetrfBatched(handle: Raw, n: c_int, matrices: *const u64, lda: c_int, pivots: *mut i32, infos: *mut i32, count: c_int);
}

/// Times the LU factorisation of many small matrices.
#[derive(clap::Parser)]
struct Args {
    /// The side of each
    #[arg(long, default_value_t = 4, value_parser = sdk::count(1..=32usize))]
    n: usize,
    /// How many there are [default: 10000]
    #[arg(long, value_parser = sdk::count(1..=100_000_000usize))]
    batch: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(simple_cublas_lu)
}

fn simple_cublas_lu(Args { n, batch }: Args, sample: &mut Sample) -> Result {
    let gpu = sample.open_device()?;
    let each = (16 * n * n + 8 * n + 12) as u128;
    let batch = gpu.fit(
        "--batch",
        batch,
        || sample.default_size(10_000, 101),
        |batch| (each * batch, each * batch),
    )?;
    println!("{gpu}\n\n{batch} matrices of {n} x {n}");
    let matrices = sample.random(batch * n * n, -1.0f64..1.0);
    let (originals, mut factors) = (gpu.upload(&matrices)?, gpu.zeros::<f64>(matrices.len())?);

    // cuBLAS takes a batch as an array of addresses, which is itself on the device.
    let first = input(&factors)?;
    let addresses =
        gpu.upload(&Vec::from_iter((0..batch).map(|i| first.wrapping_add(i * n * n) as u64)))?;

    let mut measure =
        |name: &str, factorise: &mut dyn FnMut(&mut Buffer<f64>, &mut Buffer<i32>) -> Result| {
            let mut pivots = gpu.zeros(batch * n)?;
            // Both work in place, so each run starts with a fresh copy.
            let mut run = || {
                // SAFETY: that stream is ordered with the default one, which does all the other work.
                unsafe { peer::copy_async(&mut factors, &originals, gpu.stream()) }?;
                factorise(&mut factors, &mut pivots)
            };
            run()?; // a library loads its kernels when they are first used
            println!("{name:<16}{:>9.4} ms", sample.milliseconds(name, gpu.time(run)?));
            verify(n, &matrices, &factors.download()?, &pivots.download()?)
        };

    let module = module!(gpu, simple_cublas_lu_kernels)?;
    let (factorise, blocks) =
        (kernel!(module, simple_cublas_lu_kernels::factorise)?, batch.div_ceil(THREADS as usize));
    measure(
        "our kernel",
        &mut |factors, pivots| launch!(factorise<<<blocks, THREADS>>>(n, factors, pivots)),
    )?;
    println!("The kernel's result is right");

    let (blas, mut infos) = (Blas::new(&gpu)?, gpu.upload(&vec![-1; batch])?);
    // SAFETY: the addresses are those of the matrices in `factors`, and there are `n` pivots and an info for each.
    measure("cuBLAS", &mut |_factors, pivots| unsafe {
        cublasDgetrfBatched(
            blas.raw(),
            int(n)?,
            input(&addresses)?,
            int(n)?,
            output(pivots)?,
            output(&mut infos)?,
            int(batch)?,
        )
    })?;
    // An info names the step at which a matrix turned out to be singular.
    check::equal("infos", &infos.download()?, &vec![0; batch])?;
    println!("{CUBLAS}'s result is right");
    Ok(())
}

/// Multiplies L and U back together. That must give A with its rows swapped, but for the rounding of `n` terms.
fn verify(n: usize, matrices: &[f64], factors: &[f64], pivots: &[i32]) -> Result {
    for matrix in check::places([pivots.len() / n], n * n * n) {
        let (a, lu) = (&matrices[matrix * n * n..], &factors[matrix * n * n..]);
        let mut rows = Vec::from_iter(0..n);
        for (k, &pivot) in pivots[matrix * n..][..n].iter().enumerate() {
            if !(k as i32 + 1..=n as i32).contains(&pivot) {
                return Err(Error::new(format!(
                    "pivot {k} of matrix {matrix} is {pivot}, expected {} to {n}",
                    k + 1
                )));
            }
            rows.swap(k, pivot as usize - 1);
        }
        let lower = |row: usize, k: usize| if row == k { 1.0 } else { lu[k * n + row] };
        let element = |at: usize| {
            let (row, column) = (at % n, at / n);
            let terms = (0..=row.min(column)).map(|k| lower(row, k) * lu[column * n + k]);
            (matrix * n * n + at, a[column * n + rows[row]], terms.collect())
        };
        check::sums("P A", (0..n * n).map(element), n as f64 + 2.0)?;
    }
    Ok(())
}
