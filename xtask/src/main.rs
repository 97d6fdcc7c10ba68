//! The project's commands. They are declared here, and each has a module.

mod add;
mod build;
mod dist;
mod docs;
mod doctor;
mod links;
mod new;
mod process;
mod project;
mod rust_src;
mod test;
mod update;
mod workspace;

use anyhow::{Context, Result, ensure};
use build::Settings;
use std::{
    ffi::OsString,
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{Command, ExitCode},
};
use workspace::Workspace;

/// Builds, runs, tests and packs the samples.
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask", version)]
enum Task {
    /// Build the samples, and link them in bin/linux/release/
    BuildAll {
        /// The samples to build [default: all]
        names: Vec<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Build one sample and run it
    Run {
        #[command(flatten)]
        settings: Settings,
        name: String,
        /// The sample's own flags
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// List the samples, with what each teaches
    List,
    /// Build every sample, run each, and tabulate the results
    RunAll {
        #[command(flatten)]
        options: runner::Options,
        #[command(flatten)]
        scope: runner::Scope,
        #[command(flatten)]
        settings: Settings,
    },
    /// Copy a sample and its kernels as a project of your own
    New(new::Request),
    /// Give an existing crate or workspace a kernel crate, and all that it takes to build one
    Add(add::Request),
    /// Refresh a project's copy of the helpers, or add one to it
    Update(update::Request),
    /// Check each prerequisite, and say how to fix what is missing
    Doctor,
    /// Write docs/samples.md from the samples' manifests
    Docs {
        /// Only make sure that it is current
        #[arg(long)]
        check: bool,
    },
    /// Check the formatting, run clippy, and run every test
    Test,
    /// Time the samples beside NVIDIA's libraries; `bench --help` has its flags
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Compare generated functions on the host and as kernels; `fuzz --help` has its flags
    #[command(disable_help_flag = true)]
    Fuzz {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Pack the binaries for a machine without Rust
    Dist {
        #[command(flatten)]
        settings: Settings,
    },
}

fn main() -> ExitCode {
    runner::main(|task| match task {
        Task::Doctor => Ok(doctor::run()),
        task => perform(task, &Workspace::read()?),
    })
}

fn perform(task: Task, workspace: &Workspace) -> Result<ExitCode> {
    match task {
        Task::BuildAll { names, settings } => {
            build::samples(workspace, &workspace.select(&names)?, settings)?.require_all()?;
        }
        Task::Run { name, args, settings } => {
            let sample = workspace.find(&name)?;
            let built = build::samples(workspace, &[sample], settings)?;
            built.require_all()?;
            let program = built.folder.join(sample.spelling_of(&name).unwrap_or(&sample.name));
            let error = Command::new(&program).args(args).exec();
            return Err(error).with_context(|| format!("cannot start {}", program.display()));
        }
        Task::List => list(workspace)?,
        Task::RunAll { options, scope, settings } => {
            let mut chosen = workspace.select(&scope.names)?;
            if scope.mpi && chosen.iter().all(|it| it.name != runner::Scope::QUERY) {
                chosen.push(workspace.find(runner::Scope::QUERY)?);
            }
            // A sample that does not build has no link, so it shows in the table as failed.
            let built = build::samples(workspace, &chosen, settings)?;
            return scope.run(&built.folder, Ok(workspace.program_names()), &options);
        }
        Task::New(request) => new::create(workspace, request)?,
        Task::Add(request) => add::run(workspace, request)?,
        Task::Update(request) => update::run(workspace, request)?,
        Task::Doctor => unreachable!("it needs no workspace"),
        Task::Docs { check } => docs::samples_page(workspace, check)?,
        Task::Test => test::run(workspace)?,
        Task::Bench { args } => return bench(workspace, args),
        Task::Fuzz { args } => return fuzz(workspace, args),
        Task::Dist { settings } => dist::pack(workspace, settings)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn bench(workspace: &Workspace, args: Vec<OsString>) -> Result<ExitCode> {
    let built = build::samples(workspace, &workspace.ours(), Settings::default())?;
    built.require_all()?;
    let programs = build::packages(workspace, &["bench", "shapes"], Settings::default())?;
    ensure!(programs.contains_key("shapes"), "did not build: shapes");
    let mut bench = Command::new(programs.get("compare").context("did not build: bench")?);
    bench.arg("--samples").arg(built.folder).arg("--docs").arg(workspace.root.join("docs"));
    bench.arg("--out").arg(workspace.target_dir.join("bench"));
    Err(bench.args(args).exec()).context("cannot start the benchmark")
}

fn fuzz(workspace: &Workspace, args: Vec<OsString>) -> Result<ExitCode> {
    rust_src::ensure()?;
    let programs = build::packages(workspace, &["fuzz"], Settings::default())?;
    ensure!(programs.len() == 2, "did not build: fuzz");
    let mut fuzz = Command::new(&programs["fuzz"]);
    fuzz.arg("--root").arg(&workspace.root).arg("--target-dir").arg(&workspace.target_dir);
    fuzz.arg("--replay").arg(&programs["replay"]);
    Err(fuzz.args(args).exec()).context("cannot start the differential test")
}

fn list(workspace: &Workspace) -> io::Result<()> {
    let mut out = io::stdout();
    for category in workspace.samples.chunk_by(|a, b| a.category() == b.category()) {
        writeln!(out, "{}", category[0].category())?;
        for sample in category {
            writeln!(out, "  {:<30} {}", sample.name, sample.description)?;
            if !sample.aliases.is_empty() {
                writeln!(out, "  {:<30} also: {}", "", sample.aliases.join(", "))?;
            }
        }
    }
    Ok(())
}
