//! The SDK's `--regression` flag, which saves a result for a later run to be compared with.

use crate::{Result, destination::Destination};
use clap::{ArgMatches, Command};
use std::{
    fmt::Display,
    fs,
    path::{Path, PathBuf},
};

const FOLDER: &str = "data";
/// It tells this flag from a sample's own of the same name.
const ID: &str = "sdk::regression";

/// Flatten it into a sample's flags, and give it the result once that has been checked.
/// It is refused if another flag, of type `PathBuf`, names the file that it would write.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Regression {
    /// Also write the result to data/regression.dat
    #[arg(long = "regression", id = ID)]
    regression: bool,
}

impl Regression {
    /// With the flag, writes the SDK's format: a comment with the tolerance, 0, and a line of values.
    pub fn save<T: Display>(self, values: &[T]) -> Result {
        if !self.regression {
            return Ok(());
        }
        fs::create_dir_all(FOLDER).map_err(|error| destination().failure(error))?;
        destination().write(|file| {
            writeln!(file, "# 0")?;
            values.iter().try_for_each(|value| write!(file, "{value} "))?;
            writeln!(file)
        })
    }
}

fn destination() -> Destination<'static> {
    Destination { flag: "--regression", path: Path::new("data/regression.dat") }
}

/// With the flag, refuses to write over a file that any other flag names.
pub fn require_distinct(command: &Command, matches: &ArgMatches) -> Result {
    if !matches!(matches.try_get_one::<bool>(ID), Ok(Some(true))) {
        return Ok(());
    }
    command.get_arguments().try_for_each(|flag| {
        let id = flag.get_id().as_str();
        let name = format!("--{}", flag.get_long().unwrap_or(id));
        let paths = matches.try_get_many::<PathBuf>(id).ok().flatten();
        paths.into_iter().flatten().try_for_each(|path| destination().require_distinct(&name, path))
    })
}
