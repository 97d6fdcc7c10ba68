//! The SDK's `--regression` flag, which saves a result for a later run to be compared with.

use crate::{Error, Result};
use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, BufWriter, Write},
};

const FOLDER: &str = "data";
const PATH: &str = "data/regression.dat";

/// Flatten it into a sample's flags, and give it the result once that has been checked.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Regression {
    /// Also write the result to data/regression.dat
    #[arg(long)]
    regression: bool,
}

impl Regression {
    /// With the flag, writes the SDK's format: a comment with the tolerance, 0, and a line of values.
    pub fn save<T: Display>(self, values: &[T]) -> Result {
        if self.regression {
            write(values).map_err(|error| Error::new(format!("cannot write {PATH}: {error}")))?;
            println!("Wrote {PATH}");
        }
        Ok(())
    }
}

fn write<T: Display>(values: &[T]) -> io::Result<()> {
    fs::create_dir_all(FOLDER)?;
    let mut file = BufWriter::new(File::create(PATH)?);
    writeln!(file, "# 0")?;
    values.iter().try_for_each(|value| write!(file, "{value} "))?;
    writeln!(file)?;
    file.flush()
}
