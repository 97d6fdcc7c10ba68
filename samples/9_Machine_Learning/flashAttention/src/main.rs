//! Computes attention with one of a ladder of kernels, and reports the rate.

mod ladder;
mod problem;
mod reference;
mod source;

use arrays::Output;
use ladder::{Ladder, Step};
use problem::Problem;
use reference::Reference;
use sdk::{Rates, Sample, Steps};
use source::{Files, Source};
use std::process::ExitCode;
use support::{
    attention::Float16,
    hopper::attention::Products,
    mma::{bf16, f16},
};

/// Computes softmax(Q Kᵀ / √dim) V for each head, and reports the rate.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    source: Source,
    /// The type of Q, K, V and the output. Sums are in f32 [default: f16 if the files hold that, else bf16]
    #[arg(long = "type", value_name = "TYPE", value_enum)]
    element: Option<Type>,
    /// The step of the ladder to run [default: the last that the device can]
    #[arg(long)]
    kernel: Option<Steps<Step>>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Type {
    F16,
    Bf16,
}

/// What the host knows of a type.
trait Element: Float16 + Products {
    const NAME: &str;
    /// The largest relative error of rounding to it, and the largest absolute one near 0.
    const ROUNDING: (f64, f64);
    /// The largest size of an input, with which neither a sum nor a result that is rounded up overflows.
    const LARGEST: f64;
}

impl Element for f16 {
    const NAME: &str = "f16";
    const ROUNDING: (f64, f64) = (1.0 / (1 << 11) as f64, 1.0 / (1 << 25) as f64);
    const LARGEST: f64 = 6e4;
}

impl Element for bf16 {
    const NAME: &str = "bf16";
    const ROUNDING: (f64, f64) = (1.0 / (1 << 8) as f64, f32::MIN_POSITIVE as f64);
    const LARGEST: f64 = 1e14;
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample: &mut Sample| {
        let files = args.source.open(&args.output)?;
        let usual =
            if files.as_ref().is_some_and(|it| it.hold_f16()) { Type::F16 } else { Type::Bf16 };
        match args.element.unwrap_or(usual) {
            Type::F16 => attend::<f16>(&args, files, sample),
            Type::Bf16 => attend::<bf16>(&args, files, sample),
        }
    })
}

fn attend<T: Element>(args: &Args, files: Option<Files>, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let (steps, skipped) = ladder::choose(&gpu, args.kernel.as_ref())?;
    let keeps_scores = steps.iter().any(|(step, _)| *step == Step::Naive);
    let problem = Problem::<T>::new(&args.source, files, keeps_scores, &gpu, sample)?;
    println!("{gpu}\n\n{problem}\n{skipped}");

    let (reference, mut ladder) = (Reference::of(&problem), Ladder::new(&gpu, &problem)?);
    let mut rates = Rates::new("GFlop/s", problem.flops(), gpu.info().peak_tensor_flops());
    let mut result = vec![T::default(); problem.q.len()];
    for (step, name) in steps {
        let time = ladder.run(step, &mut result)?;
        reference.check(&name, &result)?;
        rates.add(&name, time);
    }

    let fastest = rates.report(sample)?;
    println!("Performance = {:.2} GFlop/s, Time = {:.5} ms", fastest.rate, fastest.seconds * 1e3);
    println!("{reference}");
    // `.npy` has no bf16, and an f32 holds either type exactly.
    args.output.write_rows(&problem.axes, &Vec::from_iter(result.into_iter().map(T::widen)))
}
