//! Runs every sample and tabulates the results. `cargo xtask run-all` and the `run-all` program in
//! the `dist` archive are both this.

mod cluster;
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

/// The flags that say what `run-all` runs, and where.
#[derive(clap::Args)]
#[group(skip)]
#[non_exhaustive]
pub struct Scope {
    /// Under mpirun or srun, test every GPU of every rank's machine, and print a row for each
    #[arg(long)]
    pub mpi: bool,
    /// Run only these samples
    #[arg(value_name = "SAMPLE")]
    pub names: Vec<String>,
}

impl Scope {
    /// The sample that a run under MPI needs, to list the devices.
    pub const QUERY: &str = "deviceQuery";

    /// Runs those of the programs of `folder` that it names, or else `all`.
    ///
    /// That list may be an error, which the other ranks of a job must hear of.
    pub fn run(
        &self,
        folder: &Path,
        all: anyhow::Result<Vec<&str>>,
        options: &Options,
    ) -> anyhow::Result<ExitCode> {
        let names = all.and_then(|all| {
            let known = |name: &String| {
                let found = all.iter().copied().find(|it| it.eq_ignore_ascii_case(name));
                found.ok_or_else(|| anyhow::anyhow!("there is no sample {name:?}"))
            };
            if self.names.is_empty() { Ok(all) } else { self.names.iter().map(known).collect() }
        });
        if self.mpi {
            return cluster::run(folder, names, options);
        }
        mpi::note_missing_flag();
        Ok(run_all(folder, &names?, options)?)
    }
}

impl Options {
    /// The samples' flags, with this device.
    fn flags(&self, device: Option<&str>) -> Vec<String> {
        let device = device.map(|device| format!("--device={device}"));
        let switches = [(self.quick, "--quick"), (self.sanitize, "--sanitize")];
        device.into_iter().chain(switches.iter().filter(|it| it.0).map(|it| it.1.into())).collect()
    }

    fn run(&self, program: &Path, device: Option<&str>) -> Run {
        let flags = self.flags(device);
        run_sample(
            program,
            &Vec::from_iter(flags.iter().map(|it| &**it)),
            Duration::from_secs(self.timeout),
        )
    }
}

fn print(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write to stdout: {error}")))
}

/// Runs the named programs of `folder`. It succeeds if none failed and at least one passed.
pub fn run_all(folder: &Path, names: &[&str], options: &Options) -> io::Result<ExitCode> {
    let mut runs = Vec::new();
    for name in names {
        let run = options.run(&folder.join(name), options.device.as_deref());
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
        let samples: Vec<Value> =
            names.iter().zip(&runs).map(|(name, run)| run.to_json(name)).collect();
        let report = json!({ "device": device, "passed": passed, "waived": waived, "failed": failed, "samples": samples });
        print(&report.to_string())?;
    } else {
        let device = device["name"].as_str().unwrap_or("no device");
        print(&format!("\n{passed} passed, {waived} waived, {failed} failed on {device}"))?;
    }
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
