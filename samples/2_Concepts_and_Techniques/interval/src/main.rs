//! Encloses the roots of many cubics with the interval Newton method.

use arrays::Output;
use interval_kernels::{self as kernels, GAP};
use sdk::{Error, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: usize = 64;

/// Finds intervals that are sure to hold the roots of cubic equations.
#[derive(clap::Parser)]
struct Args {
    /// The number of equations [default: 65536]
    #[arg(long, value_parser = sdk::count(1..=1usize << 22))]
    equations: Option<usize>,
    /// Which of its three kernels the SDK runs
    #[arg(long, hide = true, value_parser = sdk::count(0..=2u8))]
    n: Option<u8>,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(interval)
}

fn interval(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output.require_usable(&[])?;
    let gpu = sample.open_device()?;
    let default = args.equations.unwrap_or_else(|| sample.default_size_on(&gpu, 65536, 4096, 70));
    let n = gpu.fit_arrays::<f64, _>("--equations", args.equations, default, 11)?;
    println!("{gpu}\n\nSolving {n} equations (x² - p)(x - q) = 0, multiplied out");
    // With p = 4k + 2 no square, and q in eighths, the coefficients are exact and the roots are apart.
    let pairs = sample.random(n, 0..250).into_iter().zip(sample.random(n, -255..=255));
    let factors = Vec::from_iter(
        pairs.map(|(k, eighths): (i32, i32)| (f64::from(4 * k + 2), f64::from(eighths) / 8.0)),
    );
    let cubics = Vec::from_iter(factors.iter().map(|&(p, q)| [-q, -p, p * q]));

    let module = module!(gpu, interval_kernels)?;
    let (enclose, input, mut output) =
        (kernel!(module, kernels::enclose)?, gpu.upload(&cubics)?, check::poisoned(n)?);
    let time =
        gpu.time(|| launch!(enclose<<<n.div_ceil(THREADS), THREADS>>>(&input, &mut output)))?;
    println!("Time per equation: {:.4} us", 1e3 * sample.milliseconds("time", time) / n as f64);

    let (enclosures, mut widest) = (output.as_host_vec()?, 0.0f64);
    for (i, (found, &(p, q))) in enclosures.iter().zip(&factors).enumerate() {
        // Each is a root, nearly, and a function whose sign is exact and rises through it.
        let mut roots: [(f64, &dyn Fn(f64) -> f64); 3] = [
            (-p.sqrt(), &|x| -x.mul_add(x, -p)),
            (q, &|x| x - q),
            (p.sqrt(), &|x| x.mul_add(x, -p)),
        ];
        roots.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (&[low, high], (root, sign)) in found.iter().zip(roots) {
            if !(sign(low) <= 0.0 && sign(high) >= 0.0 && high - low < GAP) {
                return Err(Error::new(format!(
                    "equation {i} has [{low}, {high}], expected a narrow interval around {root}"
                )));
            }
            widest = widest.max(high - low);
        }
    }
    let (p, q) = factors[0];
    println!("For p = {p} and q = {q}, the roots are in:");
    enclosures[0].iter().for_each(|[low, high]| println!("  [{low}, {high}]"));
    println!("All {} roots are enclosed. The widest interval is {widest:.1e}", 3 * n);
    let rows = cubics
        .iter()
        .zip(&enclosures)
        .flat_map(|(cubic, found)| cubic.iter().chain(found.as_flattened()).copied());
    args.output.write_table(
        &["a", "b", "c", "low1", "high1", "low2", "high2", "low3", "high3"],
        &Vec::from_iter(rows),
    )
}
