//! Runs every sample and tabulates the results. `cargo xtask run-all` and the `run-all` program in
//! the `dist` archive are both this.

mod one;
mod tool;

pub use one::{Outcome, Run, run_sample};
pub use tool::main;

use serde_json::{Value, json};
use std::{
    io::{self, Write},
    path::Path,
    process::ExitCode,
    time::Duration,
};

/// The file beside the `run-all` program that lists the samples, a name to a line.
pub const MANIFEST: &str = "samples.txt";

/// The flags of `run-all`.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Give each sample a small problem
    #[arg(long)]
    pub quick: bool,
    /// The device for every sample: an index, `gpu` or `cpu`
    #[arg(long)]
    pub device: Option<String>,
    /// Run on the emulator, and also look for races and for reads of uninitialised memory
    #[arg(long)]
    pub sanitize: bool,
    /// Print one JSON object in place of the table
    #[arg(long)]
    pub json: bool,
    /// Stop a sample, as failed, after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub timeout: u64,
}

/// Runs the named programs of `folder`. It succeeds if none failed and at least one passed.
pub fn run_all(folder: &Path, names: &[&str], options: &Options) -> io::Result<ExitCode> {
    let device = options.device.as_ref().map(|device| format!("--device={device}"));
    let flags = [
        device.as_deref(),
        options.quick.then_some("--quick"),
        options.sanitize.then_some("--sanitize"),
    ];
    let flags: Vec<&str> = flags.into_iter().flatten().collect();
    let print = |line: &str| {
        writeln!(io::stdout(), "{line}").map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write to stdout: {error}"))
        })
    };
    let mut runs = Vec::new();
    for name in names {
        let run = run_sample(&folder.join(name), &flags, Duration::from_secs(options.timeout));
        if !options.json {
            let (word, message) = (run.outcome.word(), run.message.replace('\n', "\n    "));
            let row = format!("{name:<32}{word:<8}{:>7.1} s  {message}", run.time.as_secs_f64());
            print(row.trim_end())?;
        }
        runs.push(run);
    }

    let count = |outcome| runs.iter().filter(|run| run.outcome == outcome).count();
    let [passed, waived, failed] = [Outcome::Passed, Outcome::Waived, Outcome::Failed].map(count);
    let mut devices = runs.iter().map(|run| &run.report["device"]);
    let device = devices.rfind(|device| !device.is_null()).unwrap_or(&Value::Null);
    if options.json {
        let describe = |(name, run): (&&str, &Run)| {
            let (result, seconds) = (run.outcome.word(), run.time.as_secs_f64());
            json!({ "name": name, "result": result, "seconds": seconds, "message": run.message, "report": run.report })
        };
        let samples: Vec<Value> = names.iter().zip(&runs).map(describe).collect();
        let report = json!({ "device": device, "passed": passed, "waived": waived, "failed": failed, "samples": samples });
        print(&report.to_string())?;
    } else {
        let device = device["name"].as_str().unwrap_or("no device");
        print(&format!("\n{passed} passed, {waived} waived, {failed} failed on {device}"))?;
    }
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
