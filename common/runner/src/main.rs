//! The `run-all` of the `dist` archive, for a machine without Rust.

use anyhow::Context;
use std::{env, fs, process::ExitCode};

/// Runs every sample in this archive, on the fastest GPU unless --device says otherwise.
#[derive(clap::Parser)]
#[command(name = "run-all", version)]
struct Args {
    #[command(flatten)]
    options: runner::Options,
}

fn main() -> ExitCode {
    runner::main(|Args { mut options }| {
        let manifest = env::current_exe()?.with_file_name(runner::MANIFEST);
        let names = fs::read_to_string(&manifest)
            .with_context(|| format!("cannot read {}", manifest.display()))?;
        let names: Vec<&str> = names.split_whitespace().collect();
        // The archive is for testing a GPU machine, which must not pass without its GPU.
        options.device.get_or_insert(if options.sanitize { "cpu" } else { "gpu" }.into());
        Ok(runner::run_all(&manifest.with_file_name("bin/linux/release"), &names, &options)?)
    })
}
