//! Writes an array in the format that its file's name says.

use crate::{Number, market, npy};
use sdk::{Result, destination::Destination};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

/// The flag `--output`. The file is written whole or not at all.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Output {
    /// Write the result to this .npy, .csv, .tsv, .txt or .mtx file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Format {
    Npy,
    Market,
    Text(char),
}

impl From<Option<PathBuf>> for Output {
    fn from(output: Option<PathBuf>) -> Self {
        Self { output }
    }
}

impl Output {
    /// Whether the flag was given.
    pub fn is_wanted(&self) -> bool {
        self.output.is_some()
    }

    /// Whether its name, if it has one, says what format it is to have.
    pub fn has_format(&self) -> bool {
        self.destination().is_ok()
    }

    fn destination(&self) -> Result<Option<(Destination<'_>, Format)>> {
        let Some(path) = &self.output else { return Ok(None) };
        let file = Destination { flag: "--output", path };
        let format = match &*file.extension() {
            "npy" => Format::Npy,
            "mtx" => Format::Market,
            "csv" => Format::Text(','),
            "tsv" => Format::Text('\t'),
            "txt" => Format::Text(' '),
            _ => return Err(file.failure("its name must end in .npy, .csv, .tsv, .txt or .mtx")),
        };
        Ok(Some((file, format)))
    }

    /// Fails now, and not after the work, if it could not be written or is one of these flags' files.
    pub fn require_usable(&self, inputs: &[(&str, Option<&Path>)]) -> Result {
        let Some((file, _)) = self.destination()? else { return Ok(()) };
        for (flag, input) in inputs {
            input.map_or(Ok(()), |input| file.require_distinct(flag, input))?;
        }
        file.require_usable()
    }

    /// With the flag, writes values that go row by row. A shape of one axis is one column of text.
    pub fn write<T: Number>(&self, shape: &[usize], values: &[T]) -> Result {
        self.write_named(shape, &[], values)
    }

    /// The same for rows along the last of these axes. Only `.npy` keeps the others apart.
    pub fn write_rows<T: Number>(&self, axes: &[usize], values: &[T]) -> Result {
        match (self.destination()?, axes) {
            (Some((_, Format::Market | Format::Text(_))), &[_, .., columns]) => {
                self.write(&[values.len() / columns, columns], values)
            }
            _ => self.write(axes, values),
        }
    }

    /// The same for a table. Only text keeps the names of its columns.
    pub fn write_table<T: Number>(&self, names: &[&str], values: &[T]) -> Result {
        self.write_named(&[values.len() / names.len(), names.len()], names, values)
    }

    fn write_named<T: Number>(&self, shape: &[usize], names: &[&str], values: &[T]) -> Result {
        let Some((destination, format)) = self.destination()? else { return Ok(()) };
        assert_eq!(shape.iter().product::<usize>(), values.len(), "the shape must fit the values");
        let columns = shape.iter().skip(1).product::<usize>().max(1);
        destination.write(|file| match format {
            Format::Npy => npy::write(file, shape, values),
            Format::Market => market::write(file, columns, values),
            Format::Text(delimiter) => write_text(file, delimiter, names, values.chunks(columns)),
        })
    }
}

/// A float has the fewest digits that give it back exactly.
fn write_text<'a, T: Number + 'a>(
    file: &mut dyn Write,
    delimiter: char,
    names: &[&str],
    rows: impl Iterator<Item = &'a [T]>,
) -> io::Result<()> {
    if !names.is_empty() {
        writeln!(file, "{}", names.join(&delimiter.to_string()))?;
    }
    for row in rows {
        for (column, value) in (1..).zip(row) {
            write!(file, "{value:?}{}", if column == row.len() { '\n' } else { delimiter })?;
        }
    }
    Ok(())
}
