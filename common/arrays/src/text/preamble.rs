//! Finds where a table's numbers start: below its titles and its header, and beside its row names.

use super::{
    cell::{Cell, Cells},
    records::{Dialect, Record},
};
use crate::{Parsed, flags::Header};
use std::collections::HashSet;

/// The top of a table.
pub struct Preamble {
    /// The line of the first row of numbers.
    pub first_line: u64,
    /// One for each cell of a row, or none.
    pub names: Vec<String>,
    /// Whether the header itself shows that each row starts with a name.
    pub has_nameless_column: bool,
    pub has_title: bool,
    pub note: Option<String>,
}

struct Row<'a> {
    record: &'a Record,
    cells: Vec<Cell>,
}

impl<'a> Row<'a> {
    fn new(record: &'a Record, cells: &mut Cells) -> Self {
        Self { record, cells: record.cells.iter().map(|cell| cells.read(cell)).collect() }
    }

    fn words(&self) -> usize {
        self.cells.iter().filter(|&&cell| cell == Cell::Text).count()
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| cell.is_number()).count()
    }

    /// Whether it has only words. A lone number with a typing mistake in it is no word.
    fn is_words(&self) -> bool {
        let text = String::from_utf8_lossy(self.record.cells.as_slice());
        let is_mistyped = text.trim().starts_with(|c: char| c.is_numeric() || "+-.#".contains(c))
            && text.chars().filter(|c| c.is_alphabetic()).count() < 2;
        self.numbers() == 0 && self.words() > usize::from(is_mistyped)
    }

    /// Whether it has a name for each of a row's numbers.
    fn could_name(&self, row: &Self) -> bool {
        let is_title = self.words() == 1 && row.cells.len() > 1 && self.cells[0] == Cell::Text;
        self.is_words()
            && !is_title
            && self.words() + 1 >= row.words() + row.numbers()
            && (row.cells.len() - 1..=row.cells.len()).contains(&self.cells.len())
    }

    /// Whether it counts up from 0 or a year, after an optional first cell, as default names do.
    fn counts_up(&self) -> bool {
        let rest = &self.cells[usize::from(!self.cells[0].is_number())..];
        let Some(&Cell::Integer(first @ (0.0 | 1900.0..=2100.0))) = rest.first() else {
            return false;
        };
        rest.iter().zip(0..).all(|(&cell, step)| cell == Cell::Integer(first + f64::from(step)))
    }
}

/// How many rows are titles, a header and units, and which of them is the header.
fn words_above(rows: &[Row], last: &Row, dialect: Dialect) -> (usize, Option<usize>) {
    let mut header: Option<usize> = None;
    for (index, row) in rows.iter().enumerate() {
        // A title may have a year in it, but it has more words than a row has.
        let is_title = row.words() > last.words().max(1)
            && row.words() >= row.numbers()
            && (dialect.delimiter == b' ' || row.cells.len() != last.cells.len());
        // Right below a header, only a whole row of words cannot be a row with a mistake.
        let is_below_header = header.is_some_and(|it| rows[it].record.line + 1 == row.record.line);
        match is_below_header {
            true if row.is_words() && row.words() > 1 => {}
            false if row.could_name(last) => header = Some(index),
            false if row.is_words() || is_title => {}
            _ => return (index, header),
        }
    }
    (rows.len(), header)
}

/// Whether a first row that has numbers is the header. A note says if it might have been.
fn is_header(first: &Row, below: &[Row], note: &mut Option<String>) -> Parsed<bool> {
    if !first.counts_up() || below.is_empty() {
        return Ok(false);
    }
    let (line, is_wide) = (first.record.line, first.cells.len() > 1);
    let are_reals_below =
        below.iter().flat_map(|row| &row.cells).any(|it| matches!(it, Cell::Real(_)));
    if first.cells[0] == Cell::Empty {
        return Ok(true);
    }
    if is_wide && (are_reals_below || first.cells[0] == Cell::Text) {
        return Err(format!(
            "line {line} may be numbers, or the names of the columns: say which with --header=no or --header=yes"
        )
        .into());
    }
    *note = (is_wide || are_reals_below).then(|| {
        format!("line {line} is taken as numbers; if it names the columns, as in pandas, add --header=yes")
    });
    Ok(false)
}

/// One for each cell of the `rows`, or none.
fn names_of(header: &Record, rows: &[Row]) -> Vec<String> {
    let name =
        |cell| String::from_utf8_lossy(cell).trim().trim_start_matches('#').trim().to_owned();
    let (mut names, first) = (Vec::from_iter(header.cells.iter().map(name)), &rows[0].cells);
    if header.is_comment() && names[0].is_empty() {
        names.remove(0);
    }
    if names.len() + 1 == first.len() && !header.is_comment() {
        // R leaves out the name of its row names: words, or whole numbers that differ.
        let mut seen = HashSet::new();
        let mut is_name = |row: &Row| {
            matches!(row.cells[0], Cell::Text | Cell::Integer(1.0..))
                && seen.insert(row.record.cells[0].to_vec())
        };
        if first.last() == Some(&Cell::Empty) {
            names.push(String::new());
        } else if rows.iter().all(&mut is_name) {
            names.insert(0, String::new());
        }
    }
    if names.len() == first.len() { names } else { Vec::new() }
}

impl Preamble {
    /// From a file's first records.
    pub fn of(sampled: &[Record], dialect: Dialect, given: Option<Header>) -> Parsed<Self> {
        let (mut cells, mut note) = (dialect.cells, None);
        let rows = sampled.iter().filter(|record| !record.is_comment());
        let rows: Vec<Row> = rows.map(|record| Row::new(record, &mut cells)).collect();
        let last = rows.iter().rfind(|row| row.numbers() > 0).ok_or("it has no numbers")?;
        let (mut start, mut header) = words_above(&rows, last, dialect);
        let has_header = match (given, &rows[start..]) {
            (None, [first, below @ ..]) if header.is_none() => is_header(first, below, &mut note)?,
            _ => given == Some(Header::Yes) && header.is_none(),
        };
        if has_header {
            (start, header) = (start + 1, Some(start));
        }
        let first_line = rows.get(start).ok_or("it has no numbers below its header")?.record.line;

        // NumPy writes the header as a comment.
        let above = sampled.iter().take_while(|record| record.line < first_line).last();
        let record = header.map(|it| rows[it].record).or(above.filter(|it| it.is_comment()));
        let names = record.map(|record| names_of(record, &rows[start..])).unwrap_or_default();
        let has_nameless_column = names.len() > 1 && ["", "Unnamed: 0"].contains(&&*names[0]);
        let has_title = start > usize::from(header.is_some() && !names.is_empty());
        Ok(Self { first_line, names, has_nameless_column, has_title, note })
    }
}
