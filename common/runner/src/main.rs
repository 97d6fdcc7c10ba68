//! The `run-all` of the `dist` archive, for a machine without Rust.

use anyhow::anyhow;
use std::{env, fs, process::ExitCode};

/// Runs every sample in this archive, on the fastest GPU unless --device says otherwise.
#[derive(clap::Parser)]
#[command(name = "run-all", version)]
struct Args {
    #[command(flatten)]
    options: runner::Options,
    #[command(flatten)]
    scope: runner::Scope,
}

fn main() -> ExitCode {
    runner::main(|Args { mut options, scope }| {
        let manifest = env::current_exe()?.with_file_name(runner::MANIFEST);
        let text = fs::read_to_string(&manifest);
        let names = text.as_ref().map(|text| text.split_whitespace().collect());
        let names = names.map_err(|why| anyhow!("cannot read {}: {why}", manifest.display()));
        // The archive is for testing a GPU machine, which must not pass without its GPU.
        options.device.get_or_insert(if options.sanitize { "cpu" } else { "gpu" }.into());
        scope.run(&manifest.with_file_name("bin/linux/release"), names, &options)
    })
}
