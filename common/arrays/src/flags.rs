//! The flags that samples flatten into their own.

use crate::{Input, Output};
use sdk::{Error, Result};
use std::path::{Path, PathBuf};

/// Settles what a text file leaves open.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Spelling {
    /// Whether the first row of a text file names its columns [default: as it looks]
    #[arg(long, value_enum)]
    pub(crate) header: Option<Header>,
    /// The decimal mark of a text file [default: as it looks]
    #[arg(long, value_enum, value_name = "MARK")]
    pub(crate) decimal: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Header {
    Yes,
    No,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// The flags of a sample that takes one array and gives one.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Files {
    /// A .npy, CSV, text or Matrix Market file of up to 4294967295 numbers [default: random ones]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Take only this column of it, by its name or its number from 1
    #[arg(long, requires = "input")]
    column: Option<String>,
    #[command(flatten)]
    spelling: Spelling,
    /// Where the result goes.
    #[command(flatten)]
    pub output: Output,
}

impl Files {
    /// The `--input` as a list of at most `most` numbers. It first makes sure that the output can be written.
    pub fn open_list(&self, most: usize) -> Result<Option<Input>> {
        self.output.require_usable(&[("--input", self.input.as_deref())])?;
        let Some(path) = &self.input else { return Ok(None) };
        match Input::open_list("--input", path, self.spelling, self.column.as_deref())? {
            input if input.len() > most => Err(input.error(format!(
                "too large: it has {} numbers, and the limit is {most}",
                input.len()
            ))),
            input => Ok(Some(input)),
        }
    }

    /// The same for a matrix, of which `--column` takes one.
    pub fn open_matrix(&self) -> Result<Option<(Input, [usize; 2])>> {
        let Some(input) = self.open_whole()? else { return Ok(None) };
        let shape = if self.column.is_some() { [input.len(), 1] } else { input.matrix()? };
        Ok(Some((input, shape)))
    }

    /// The same for rows along the last of any number of [axes](Input::axes), with how many rows and columns
    /// that makes. A `--column` is one row, and so is text that has a number to a line.
    pub fn open_rows(&self) -> Result<Option<(Input, [usize; 2])>> {
        let Some(input) = self.open_whole()? else { return Ok(None) };
        let columns = input.axes()?.last().copied().unwrap_or(1);
        let rows = input.len() / columns;
        Ok(Some((input, [rows, columns])))
    }

    /// Opens a further list of numbers, whose text is spelled as the input's is.
    pub fn open_beside(&self, flag: &'static str, path: &Path) -> Result<Input> {
        Input::open_list(flag, path, self.spelling, None)
    }

    /// With all its axes, unless there is a `--column`.
    fn open_whole(&self) -> Result<Option<Input>> {
        let (Some(path), None) = (&self.input, &self.column) else {
            return self.open_list(usize::MAX);
        };
        self.output.require_usable(&[("--input", Some(path))])?;
        Input::open("--input", path, self.spelling).map(Some)
    }
}

/// The flags of a sample that multiplies two matrices.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Factors {
    /// A, as a .npy, CSV, text or Matrix Market file of up to 4294967295 numbers [default: random]
    #[arg(long = "inputA", value_name = "FILE", requires = "input_b")]
    input_a: Option<PathBuf>,
    /// B, likewise
    #[arg(long = "inputB", value_name = "FILE", requires = "input_a")]
    input_b: Option<PathBuf>,
    #[command(flatten)]
    spelling: Spelling,
    /// Where C goes.
    #[command(flatten)]
    pub output: Output,
}

impl Factors {
    /// Whether A and B come from files.
    pub fn are_given(&self) -> bool {
        self.input_a.is_some()
    }

    /// A and B, and the m, n and k of their product. It first makes sure that the output can be written.
    ///
    /// As in NumPy, a vector is a row on the left and a column on the right.
    pub fn open(&self) -> Result<Option<([Input; 2], [usize; 3])>> {
        let paths = [("--inputA", self.input_a.as_deref()), ("--inputB", self.input_b.as_deref())];
        self.output.require_usable(&paths)?;
        let [(flag_a, Some(a)), (flag_b, Some(b))] = paths else { return Ok(None) };
        let (a, b) =
            (Input::open(flag_a, a, self.spelling)?, Input::open(flag_b, b, self.spelling)?);
        let ([m, k], [rows, n]) =
            (if a.is_vector() { [1, a.len()] } else { a.matrix()? }, b.matrix()?);
        if k != rows {
            return Err(Error::new(format!(
                "--inputA is {m} x {k} and --inputB is {rows} x {n}: A needs as many columns as B has rows"
            )));
        }
        Ok(Some(([a, b], [m, n, k])))
    }
}
