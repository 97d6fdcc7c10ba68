//! The differential test: generates Rust functions, and compares their results on the host with their
//! results as kernels. `cargo xtask fuzz` runs it.

mod case;
mod generate;
mod grammar;
mod project;
mod trial;

use anyhow::{Context, Result};
use generate::MODULE_CASES;
use project::Project;
use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::{Command, ExitCode},
    time::{Instant, SystemTime},
};
use trial::{Failure, Rig};

/// The set that the tests run.
const QUICK_CASES: u64 = 250;

/// Compares generated Rust functions on the host and as kernels, and prints one that differs.
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Args {
    /// Try new cases for about this long
    #[arg(long, value_parser = sdk::real(0.0..=1e6))]
    minutes: Option<f64>,
    /// Try this many cases [default: 250, or no limit with --minutes]
    #[arg(long, value_parser = sdk::count(1..=1u64 << 40))]
    cases: Option<u64>,
    /// The number of the first case [default: 0, or one from the clock with --minutes]
    #[arg(long, value_name = "NUMBER", value_parser = sdk::count(0..=1u64 << 60))]
    first: Option<u64>,
    /// Where the kernels run: `cpu` for the emulator, `gpu`, or a GPU's index
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Keep each module and its results here, for the dist archive's tools/replay
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Let LLVM's two faulty address passes see every index, to show that their faults are found
    #[arg(long)]
    unguarded: bool,
    #[arg(long, hide = true)]
    root: PathBuf,
    #[arg(long, hide = true)]
    target_dir: PathBuf,
    #[arg(long, hide = true)]
    replay: PathBuf,
}

fn main() -> ExitCode {
    runner::main(fuzz)
}

fn fuzz(args: Args) -> Result<ExitCode> {
    let started = Instant::now();
    let (first, count) = match args.minutes {
        Some(_) => (SystemTime::UNIX_EPOCH.elapsed()?.as_secs() * MODULE_CASES, 1 << 40),
        None => (0, QUICK_CASES),
    };
    let first = args.first.unwrap_or(first);
    let end = first + args.cases.unwrap_or(count);
    if let Some(folder) = &args.keep {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let rig = Rig {
        project: Project::create(&args.root, &args.target_dir, args.unguarded)?,
        replay: args.replay,
        device: args.device,
        has_ptxas: Command::new("ptxas").arg("--version").output().is_ok(),
    };

    let mut next = first;
    while next < end {
        let numbers = next..end.min((next + 1).next_multiple_of(MODULE_CASES));
        eprintln!("trying cases {next} to {}", numbers.end - 1);
        let cases: Vec<_> = numbers.clone().map(generate::case).collect();
        if let Some(failure) = rig.first_failure(&cases)? {
            eprintln!("case {} fails; cutting it down", failure.case.number);
            print(&rig, &rig.reduce(failure)?, args.unguarded)?;
            return Ok(ExitCode::FAILURE);
        }
        if let Some(folder) = &args.keep {
            fs::copy(rig.project.ptx(), folder.join(format!("{next}.ptx")))?;
            fs::copy(rig.project.expected(), folder.join(format!("{next}.txt")))?;
        }
        next = numbers.end;
        if args.minutes.is_some_and(|minutes| started.elapsed().as_secs_f64() >= 60.0 * minutes) {
            break;
        }
    }
    let assembled = if rig.has_ptxas { "ptxas took them all" } else { "ptxas is not on the PATH" };
    writeln!(io::stdout(), "{} functions agree with the host; {assembled}", next - first)?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the case as a source file, with what is wrong at the top.
fn print(rig: &Rig, Failure { case, reason }: &Failure, is_unguarded: bool) -> Result<()> {
    let heading = format!(
        "Cut down from `cargo xtask fuzz --first {} --cases 1{}`.\n\n{reason}\n\n\
         This is a whole kernel crate, for `case_0<<<1, 64>>>(a, b, out)`. Built with\n\
         `rustc --edition=2024`, it prints `a`, `b` and the right `out`.",
        case.number,
        if is_unguarded { " --unguarded" } else { "" }
    );
    let heading: String = heading.lines().map(|line| format!("//! {line}\n")).collect();
    let file = rig.project.source();
    fs::write(&file, heading + &case::source(std::slice::from_ref(case)))?;
    Command::new("rustfmt")
        .arg("--edition=2024")
        .arg(&file)
        .status()
        .context("cannot run rustfmt")?;
    Ok(io::stdout().write_all(&fs::read(file)?)?)
}
