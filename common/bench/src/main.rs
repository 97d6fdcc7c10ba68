//! Times the samples beside their peers, on the same GPU in the same run, and reports the ratios.

mod measure;
mod peers;
mod publish;
mod report;
mod rows;
mod server;
mod shapes;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use measure::Bench;
use peers::Peers;
use report::{FORMAT, Report};
use runner::Outcome;
use shapes::{Shapes, WORKS};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::Duration,
};

/// Times the samples on device 0. Where there is nvcc, it times NVIDIA's libraries beside them.
#[derive(Parser)]
#[command(version, args_override_self = true)]
struct Args {
    /// The folder of the samples' binaries [default: that of the dist archive]
    #[arg(long)]
    samples: Option<PathBuf>,
    /// How many times each side runs, in turn, and for a sample at least 10; the medians are compared
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// In place of the samples, time the primitives library on this many shapes for each work
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    shapes: Option<u16>,
    /// The seed that draws the shapes
    #[arg(long, default_value_t = 1, requires = "shapes")]
    seed: u64,
    /// For each GEMM shape, also time the plans that the rule ranks next, to tune it
    #[arg(long, requires = "shapes")]
    every_kernel: bool,
    /// Write bench.json to this folder, and keep criterion's figures there for the next run
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Time the emulator in place of a GPU, with no peers and tiny shapes
    #[arg(long)]
    emulator: bool,
    /// Measure nothing, and write the docs' table and chart from this bench.json
    #[arg(long, value_name = "FILE")]
    publish: Option<PathBuf>,
    /// The folder that --publish writes to
    #[arg(long, value_name = "DIR", default_value = "docs")]
    docs: PathBuf,
    /// Run only the rows whose command (with --shapes, the works whose name) contains this, or with a final `$`, ends with it
    filter: Option<String>,
}

fn main() -> ExitCode {
    runner::main(|args: Args| match &args.publish {
        Some(file) => publish::publish(file, &args.docs).map(|()| ExitCode::SUCCESS),
        None => compare(args),
    })
}

fn compare(args: Args) -> Result<ExitCode> {
    let (mut rows, filter) = (rows::all(), args.filter.unwrap_or_default());
    let is_chosen = |name: &str| format!("{name}$").contains(&filter);
    rows.retain(|row| args.shapes.is_none() && is_chosen(&row.command));
    let works =
        Vec::from_iter(WORKS.iter().filter(|it| args.shapes.is_some() && is_chosen(it.name)));
    if args.shapes.is_some() {
        let names = Vec::from_iter(WORKS.iter().map(|work| work.name)).join(", ");
        ensure!(!works.is_empty(), "no work's name contains {filter:?}; they are {names}");
    } else {
        ensure!(!rows.is_empty(), "no row's command contains {filter:?}");
    }
    let samples = match args.samples {
        Some(folder) => folder,
        None => env::current_exe()?.with_file_name("../bin/linux/release"),
    };
    let device = if args.emulator { "cpu" } else { "0" };
    let (device_name, peak_flops) = describe(&samples, device)?;

    rows.retain(|row| !is_waived(&samples, row, device));

    let scratch = tempfile::tempdir()?;
    let out = args.out.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(out).with_context(|| format!("cannot make {}", out.display()))?;
    let is_wanted = |program: &str| {
        rows.iter().any(|row| row.peer.1.starts_with(program))
            || works.iter().any(|work| work.peer.1 == program)
    };
    let peers = if args.emulator { None } else { Peers::build(is_wanted)? };
    if peers.is_none() && !args.emulator {
        eprintln!("note: `nvcc` is not on the PATH, so our side is timed without its peers");
    }
    let bench = Bench {
        samples: &samples,
        peers: peers.as_ref().map(Peers::folder),
        history: &out.join("criterion"),
        device,
        peak_flops,
        rounds: args.rounds as usize,
    };
    let shapes = Shapes {
        tools: &env::current_exe()?.with_file_name(""),
        peers: bench.peers,
        is_emulated: args.emulator,
        count: args.shapes.unwrap_or(0).into(),
        seed: args.seed,
        rounds: bench.rounds,
        every_kernel: args.every_kernel,
    };
    // A row that fails gets no figure, and the others go on.
    let measure = |row| bench.measure(row).inspect_err(|error| eprintln!("error: {error:#}")).ok();
    let mut report = Report {
        format: FORMAT,
        device: device_name,
        driver: driver_version().filter(|_| !args.emulator),
        rows: Vec::new(),
        spreads: Vec::new(),
        toolkit: peers.as_ref().map(|peers| peers.version.clone()),
    };
    let file = out.join("bench.json");
    let save =
        |report: &Report| Ok(fs::write(&file, serde_json::to_string_pretty(report)? + "\n")?);
    // A run that is cut short keeps the rows and the works that it has finished.
    for row in rows.iter().filter_map(measure) {
        report.rows.push(row);
        save(&report)?;
    }
    shapes.measure(&works, |spread| {
        report.spreads.push(spread);
        save(&report)
    })?;

    if args.shapes.is_none() {
        print_table(&report);
    }
    report.spreads.iter().for_each(|spread| println!("\n{spread}"));
    let measured = report.rows.len() + report.spreads.len();
    if args.out.is_some() && measured > 0 {
        save(&report)?;
        eprintln!("Wrote {}", file.display());
    }
    Ok(if measured == rows.len() + works.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether the row names a step that this device cannot run. That gets a note, and is no failure.
fn is_waived(samples: &Path, row: &rows::Row, device: &str) -> bool {
    let mut words = row.command.split(' ');
    let sample = samples.join(words.next().unwrap_or_default());
    let Some(step) = words.find(|it| it.starts_with("--kernel=")) else { return false };
    let trial =
        Command::new(sample).args([step, "--quick", &format!("--device={device}")]).output();
    let is_waived = trial.is_ok_and(|it| it.status.code() == Some(2));
    if is_waived {
        eprintln!("note: this device cannot run `{}`", row.command);
    }
    is_waived
}

fn print_table(report: &Report) {
    println!("{:<44}{:>12}{:>12}{:>8}  Peer", "Sample", "Ours", "Peer's", "Ratio");
    for row in &report.rows {
        print!("{:<44}{:>12.4e}", row.command, row.figure.rate);
        if let Some(peer) = &row.peer {
            let missed = if row.misses_target() { " (below the target)" } else { "" };
            print!("{:>12.4e}{:>8.3}  {}{missed}", peer.figure.rate, peer.ratio, peer.command);
        }
        println!();
    }
}

/// Its name and its peak. This is also where a machine without a working GPU gets its diagnosis.
fn describe(samples: &Path, device: &str) -> Result<(String, Option<f64>)> {
    let flag = format!("--device={device}");
    let run = runner::run_sample(&samples.join("deviceQuery"), &[&flag], Duration::from_secs(60));
    // The sample's advice names its own flag for the emulator.
    let diagnosis = run.message.replace("--device=cpu", "--emulator");
    ensure!(run.outcome == Outcome::Passed, "{diagnosis}");
    let name = run.report["device"]["name"].as_str().context("deviceQuery names no device")?;
    Ok((name.into(), run.report["devices"][0]["peak_f32_flops"].as_f64()))
}

fn driver_version() -> Option<String> {
    let mut query = Command::new("nvidia-smi");
    let output =
        query.args(["--query-gpu=driver_version", "--format=csv,noheader"]).output().ok()?;
    let first = String::from_utf8(output.stdout).ok()?.lines().next()?.to_owned();
    output.status.success().then_some(first)
}
