//! Makes one mistake in synchronisation, or runs its corrected twin. A twin checks its result.

mod calls;
mod hopper;
mod host;
mod in_kernels;
mod one_tile;
mod peers;
mod rig;
mod streams;

use rig::Rig;
use sdk::{Error, Sample};
use std::process::ExitCode;

/// Makes one mistake in synchronisation. Some can hang a GPU.
#[derive(clap::Parser)]
struct Args {
    /// Which one. Without it, they are listed with what their reports say
    #[arg(long)]
    name: Option<String>,
    /// Run its corrected twin
    #[arg(long)]
    fixed: bool,
}

struct Mistake {
    name: &'static str,
    /// What its report has, besides the lines that are marked with its name.
    report: &'static [&'static str],
    run: fn(&Rig) -> sdk::Result,
}

fn main() -> ExitCode {
    sdk::run(mistakes)
}

fn mistakes(args: Args, sample: &mut Sample) -> sdk::Result {
    let mut all = [
        in_kernels::ALL,
        in_kernels::NEWER,
        hopper::ALL,
        one_tile::ALL,
        streams::ALL,
        host::ALL,
        calls::ALL,
        peers::ALL,
    ]
    .into_iter()
    .flatten();
    let Some(name) = args.name else {
        all.for_each(|mistake| println!("{}\t{}", mistake.name, mistake.report.join("\t")));
        return Ok(());
    };
    let mistake = all.find(|it| it.name == name).ok_or_else(|| Error::new("no such mistake"))?;
    let gpu = sample.open_device()?;
    let module = gpu.load(sdk::ptx!(mistakes_kernels))?;
    (mistake.run)(&Rig::new(&gpu, &module, args.fixed)?)
}
