//! Times the samples beside their peers, on the same GPU in the same run, and prints the ratios.

mod peers;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use peers::Peers;
use runner::Outcome;
use std::{
    env,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

/// Times the samples beside CUDA C++ programs, on device 0. Needs nvcc.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The folder of the samples' binaries [default: that of the dist archive]
    #[arg(long)]
    samples: Option<PathBuf>,
    /// How many times each side runs, in turn; the medians are compared
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Run only the rows whose command contains this
    filter: Option<String>,
}

/// A sample's command line, the metric to read from it, and its peer's command line.
const ROWS: &[(&str, &str, &str)] = &[
    ("matrixMul --size=4096", "performance", "sgemm 4096"),
    ("matrixMul --size=8192", "performance", "sgemm 8192"),
    ("matrixMul", "performance", "tiled"),
    ("MC_EstimatePi --sims=1e11", "performance", "pi 1e11"),
    ("bandwidthTest --htod", "H2D-Pinned", "copy htod pinned"),
    ("bandwidthTest --dtoh", "D2H-Pinned", "copy dtoh pinned"),
    ("bandwidthTest --dtod", "D2D", "copy dtod pinned"),
    ("bandwidthTest --htod --memory=pageable", "H2D-Paged", "copy htod pageable"),
    ("bandwidthTest --dtoh --memory=pageable", "D2H-Paged", "copy dtoh pageable"),
];

fn main() -> ExitCode {
    runner::main(compare)
}

fn compare(args: Args) -> Result<ExitCode> {
    let folder = match args.samples {
        Some(folder) => folder,
        None => env::current_exe()?.with_file_name("../bin/linux/release"),
    };
    let peers = Peers::build()?;
    println!("{:<40}{:>12}{:>12}{:>8}  Peer", "Sample", "Ours", "Peer's", "Ratio");
    for (line, metric, peer) in ROWS {
        if args.filter.as_ref().is_some_and(|filter| !line.contains(filter)) {
            continue;
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..args.rounds {
            ours.push(sample_rate(&folder, line, metric)?);
            theirs.push(peers.rate(peer)?);
        }
        let (ours, theirs) = (median(ours), median(theirs));
        println!("{line:<40}{ours:>12.4e}{theirs:>12.4e}{:>8.3}  {peer}", ours / theirs);
    }
    Ok(ExitCode::SUCCESS)
}

fn sample_rate(folder: &Path, line: &str, metric: &str) -> Result<f64> {
    let words: Vec<&str> = line.split(' ').chain(["--device=0"]).collect();
    let run = runner::run_sample(&folder.join(words[0]), &words[1..], Duration::from_secs(300));
    ensure!(run.outcome == Outcome::Passed, "{line}: {}", run.message);
    let mut metrics = run.report["metrics"].as_array().into_iter().flatten();
    let found = metrics.find(|each| each["name"] == metric).and_then(|each| each["value"].as_f64());
    found.with_context(|| format!("{line} reports no {metric}"))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
