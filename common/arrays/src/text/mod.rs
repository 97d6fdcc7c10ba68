//! Tables in text, as NumPy, pandas, R and spreadsheets save them.

mod cell;
mod dialect;
mod preamble;
mod records;
mod rows;

use crate::{Parsed, Spelling, input::Contents};
use dialect::Dialect;
use preamble::Preamble;
use records::{Record, Records};
use rows::Rows;
use std::io::Read;

pub const DECIMAL_OR_NOT: &str = "its commas may be decimal marks, or part two columns: say which with \
                                  --decimal=comma or --decimal=point";

/// One column of a file, and the names of them all if it has a header.
pub struct Column<'a> {
    pub index: usize,
    pub names: &'a [String],
    pub names_rows: bool,
}

/// Chooses columns. The others need not be numbers.
pub type Wanted<'a> = Option<&'a dyn Fn(Column) -> bool>;

/// What a text file has besides its numbers.
#[derive(Default)]
pub struct Layout {
    /// Those of the columns that were kept, or none.
    pub names: Vec<String>,
    /// Whether only the [`Wanted`] columns were kept.
    pub is_selected: bool,
    /// Whether its two columns could as well be one.
    pub may_have_decimal_commas: bool,
    /// The rows that are not on the line after the one before, each with its line.
    pub lines: Vec<(usize, u64)>,
    /// The end of a sentence, about what was not taken as numbers.
    pub skipped: String,
    pub notes: Vec<String>,
}

/// The start of a cell, for a message.
pub fn quoted(cell: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(cell.as_ref());
    let hint = if text.contains('\u{fffd}') { " (save the file as UTF-8)" } else { "" };
    format!("{:?}{hint}", text.trim().chars().take(40).collect::<String>())
}

pub fn quoted_list(names: &[String]) -> String {
    let more = if names.len() > 12 { ", ..." } else { "" };
    Vec::from_iter(names.iter().take(12).map(quoted)).join(", ") + more
}

/// `head` is the file's start, which `is_partial` if more follows in `rest`.
pub fn parse(
    head: &[u8],
    is_partial: bool,
    rest: impl Read,
    spelling: Spelling,
    wanted: Wanted,
) -> Parsed<Contents> {
    let dialect = Dialect::of(head, is_partial, spelling)?;
    let sampled = records::sample(head, is_partial, dialect)?;
    let preamble = Preamble::of(&sampled, dialect, spelling.header)?;
    let is_row = |record: &&Record| record.line >= preamble.first_line && !record.is_comment;
    let first_rows: Vec<&Record> = sampled.iter().filter(is_row).collect();
    let could_be_cut = dialect.delimiter == b','
        && spelling.decimal.is_none()
        && preamble.names.len() < 2
        && dialect::could_be_cut(&first_rows);
    if could_be_cut && (preamble.last_line > 0 || first_rows.iter().any(|row| row.cells.len() == 1))
    {
        return Err(DECIMAL_OR_NOT.into());
    }

    let mut rows = Rows::new(&first_rows, &preamble, dialect.cells, wanted)?;
    let (mut records, mut record) = (Records::new(head.chain(rest), dialect), Record::default());
    while records.next(&mut record)? {
        if record.line > preamble.last_line {
            rows.push(&record)?;
        }
    }
    let mut contents = rows.finish(preamble)?;
    contents.layout.may_have_decimal_commas = could_be_cut;
    Ok(contents)
}
