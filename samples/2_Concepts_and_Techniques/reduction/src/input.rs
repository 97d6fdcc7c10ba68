//! Chooses the type of the sum, and gets the numbers: a user's own, or random ones.

use crate::{Args, number::Number, reduction, verify::Expected};
use arrays::{Input, Stored};
use sdk::{Error, Gpu, Sample};

/// The values of `--type`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Type {
    #[value(alias = "i32")]
    Int,
    #[value(alias = "u32")]
    Uint,
    #[value(alias = "i64")]
    Long,
    #[value(alias = "u64")]
    Ulong,
    #[value(alias = "f32")]
    Float,
    #[value(alias = "f64")]
    Double,
}

impl Type {
    /// A file's own, but of at least 32 bits.
    fn of(file: &Input) -> Self {
        match file.stored() {
            Stored::Signed(..=32) => Self::Int,
            Stored::Unsigned(..=32) => Self::Uint,
            Stored::Signed(_) => Self::Long,
            Stored::Unsigned(_) => Self::Ulong,
            Stored::Float(..=32) => Self::Float,
            _ => Self::Double,
        }
    }
}

/// Runs the sample in the `--type`, or else in that of the `--input`.
pub fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let file = args.files.open_list(usize::MAX)?;
    let run = match args.element.or(file.as_ref().map(Type::of)).unwrap_or(Type::Int) {
        Type::Int => run_as::<i32, i64>,
        Type::Uint => run_as::<u32, u64>,
        Type::Long => run_as::<i64, i64>,
        Type::Ulong => run_as::<u64, u64>,
        Type::Float => run_as::<f32, f32>,
        Type::Double => run_as::<f64, f64>,
    };
    run(&args, sample, file)
}

/// A file's integers are widened if their sum overflows, unless `--type` has asked for `T`.
fn run_as<T: Number, Wide: Number + From<T>>(
    args: &Args,
    sample: &mut Sample,
    file: Option<Input>,
) -> sdk::Result {
    let (gpu, is_random) = (sample.open_device()?, file.is_none());
    let n = fit::<T>(&gpu, sample, file.as_ref().map(Input::len).or(args.n))?;
    println!("{gpu}\n");
    let mut rng = sample.rng();
    let values: Vec<T> = match file {
        Some(file) => file.read()?,
        None => (0..n).map(|_| T::random(&mut rng)).collect(),
    };
    let sum = match Expected::new(&values, is_random) {
        Ok(expected) => return reduction(args, sample, &gpu, &values, expected),
        Err(sum) => sum,
    };
    let overflow = |wider: &str| {
        Error::new(format!("the sum, {sum}, overflows {}: add --type={wider}", T::TYPE))
    };
    if T::TYPE == Wide::TYPE {
        return Err(overflow("double to round it"));
    }
    if args.element.is_some() || is_random {
        return Err(overflow(Wide::NAME));
    }
    eprintln!("note: the sum overflows {}, so it is computed in {}", T::TYPE, Wide::TYPE);
    fit::<Wide>(&gpu, sample, Some(n))?;
    let values = Vec::from_iter(values.into_iter().map(Wide::from));
    let expected = Expected::new(&values, false).map_err(|_| overflow("double to round it"))?;
    reduction(args, sample, &gpu, &values, expected)
}

/// The `given` length if there is room for it, or else the default.
fn fit<T>(gpu: &Gpu, sample: &Sample, given: Option<usize>) -> sdk::Result<usize> {
    // The blocks' sums take up to a sixteenth as much as the input.
    let need = |n| n * size_of::<T>() as u128 * 17 / 16;
    let default = || sample.default_size(1 << 24, 20_001);
    gpu.fit("--n and --input", given, default, |n| (need(n), need(n)))
}
