//! Gets the numbers: random ones, or a user's in their own type, which is widened if their sums need it.

use crate::{Args, Number, ladder::Step, scan};
use arrays::{Input, Stored, Value};
use rand::RngExt;
use sdk::{Error, Gpu, Sample};

/// Runs the sample on the `--input`, or else on random `u32`s.
pub fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_list(usize::MAX)?, sample.open_device()?);
    if let Some(file) = file {
        return run_on(&args, sample, &gpu, file);
    }
    let (n, mut rng) = (fit::<u32>(&gpu, sample, args.n)?, sample.rng());
    println!("{gpu}\n\nScanning {n} elements");
    if args.files.output.is_wanted() {
        eprintln!("note: the sums of the random numbers wrap at 2^32");
    }
    let values: Vec<u32> = (0..n).map(|_| rng.random()).collect();
    scan(&args, sample, &gpu, steps::<u32>(&args)?, values)
}

/// A type of fewer than 32 bits is scanned in 32.
fn run_on(args: &Args, sample: &mut Sample, gpu: &Gpu, file: Input) -> sdk::Result {
    let run = match file.stored() {
        Stored::Signed(..=32) => run_as::<i32, i64>,
        Stored::Unsigned(..=32) => run_as::<u32, u64>,
        Stored::Signed(_) => run_as::<i64, i64>,
        Stored::Unsigned(_) => run_as::<u64, u64>,
        Stored::Float(..=32) => run_as::<f32, f32>,
        _ => run_as::<f64, f64>,
    };
    run(args, sample, gpu, file)
}

fn run_as<T: Number, Wide: Number + From<T>>(
    args: &Args,
    sample: &mut Sample,
    gpu: &Gpu,
    file: Input,
) -> sdk::Result {
    let n = fit::<T>(gpu, sample, Some(file.len()))?;
    println!("{gpu}\n\nScanning {n} elements");
    let values: Vec<T> = file.read()?;
    let Some(why) = overflow(&values) else {
        return scan(args, sample, gpu, steps::<T>(args)?, values);
    };
    if T::TYPE == Wide::TYPE {
        return Err(Error::new(format!("--input: {why}: save them as floats, whose sums round")));
    }
    // A file has fewer than 2^32 numbers, so 64 bits hold any sum of 32-bit ones.
    eprintln!("note: --input: {why}, so the sums are {}", Wide::TYPE);
    fit::<Wide>(gpu, sample, Some(n))?;
    scan(args, sample, gpu, steps::<Wide>(args)?, values.into_iter().map(Wide::from).collect())
}

/// The `given` length if there is room for it, or else the default.
fn fit<T: Number>(gpu: &Gpu, sample: &Sample, given: Option<usize>) -> sdk::Result<usize> {
    let (size, on_host) = (size_of::<T>() as u128, if T::IS_FLOAT { 3 } else { 2 });
    let default = || sample.default_size(13 << 19, 40_003);
    gpu.fit("--n and --input", given, default, |n| (2 * size * n + n / 64, on_host * size * n))
}

/// Describes the first sum of integers that their type cannot hold. The last number is in no sum.
fn overflow<T: Number>(values: &[T]) -> Option<String> {
    if T::IS_FLOAT {
        return None;
    }
    let mut sum = 0;
    let last = values[..values.len() - 1].iter().position(|it| {
        sum += it.value().integer();
        T::cast(Value::Integer(sum)).value().integer() != sum
    })?;
    Some(format!("the first {} numbers add up to {sum}, which overflows {}", last + 1, T::TYPE))
}

/// The chosen steps that can scan a `T`. One that cannot is an error, unless it came with `all`.
fn steps<T: Number>(args: &Args) -> sdk::Result<Vec<(Step, String)>> {
    let (able, unable): (Vec<_>, Vec<_>) =
        args.kernel.iter().partition(|(step, _)| step.takes::<T>());
    for (_, name) in unable {
        let why = format!("the {name} step takes only 32-bit integers, and not {}", T::TYPE);
        if able.is_empty() {
            return Err(Error::new(format!("{why}: use --kernel=look-back")));
        }
        println!("Skipped: {why}");
    }
    Ok(able)
}
