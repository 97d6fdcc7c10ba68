//! Tables in text, as NumPy, pandas, R and spreadsheets save them.

mod cell;
mod preamble;
mod records;

use crate::{
    Parsed, Spelling, Stored, grow,
    input::{Contents, Numbers},
};
use cell::{Cell, Cells};
use preamble::Preamble;
use records::{Dialect, Record, Records};
use std::io::Read;

/// Chooses columns by their index, row names aside, and their name. The others need not be numbers.
pub type Wanted<'a> = Option<&'a dyn Fn(usize, Option<&str>) -> bool>;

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

pub fn shortened(text: &str) -> String {
    text.trim().chars().take(40).collect()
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
    let mut preamble = Preamble::of(&sampled, dialect, spelling.header)?;
    let is_row = |record: &&Record| record.line >= preamble.first_line && !record.is_comment();
    let rows: Vec<&Record> = sampled.iter().filter(is_row).collect();

    let (mut records, mut record) = (Records::new(head.chain(rest), dialect), Record::default());
    while records.next(&mut record)? && !is_row(&&record) {}
    let mut table = Table::new(&record, &rows, &preamble, dialect.cells, wanted)?;
    table.push(&record)?;
    while records.next(&mut record)? {
        if !record.is_comment() {
            table.push(&record)?;
        }
    }
    table.layout.may_have_decimal_commas = dialect.delimiter == b','
        && spelling.decimal.is_none()
        && table.width == 2
        && table.columns.len() == 2
        && preamble.names.is_empty()
        && records::could_be_cut(&rows);
    table.layout.notes.extend(preamble.note.take());
    table.finish(&preamble)
}

struct Table {
    cells: Cells,
    /// How many cells a row has, and the line that shows it.
    width: usize,
    first_line: u64,
    /// Those that are kept, and those at the edges that have to stay empty.
    columns: Vec<usize>,
    margins: Vec<usize>,
    /// If rows start with a name only because the first does: what is wrong with it as a number, and by how
    /// many the words in that column outnumber the numbers.
    doubtful_names: Option<(String, i64)>,
    has_row_names: bool,
    /// A row whose name says that it adds up the others.
    total_line: Option<u64>,
    values: Vec<f64>,
    are_integers: bool,
    /// How many cells were empty, and the line of the first.
    gaps: (u64, u64),
    layout: Layout,
}

fn not_a_number(record: &Record, column: usize) -> String {
    let text = shortened(&String::from_utf8_lossy(&record.cells[column]));
    format!("line {}, column {}: {text:?} is not a number", record.line, column + 1)
}

impl Table {
    fn new(
        first: &Record,
        sampled: &[&Record],
        preamble: &Preamble,
        mut cells: Cells,
        wanted: Wanted,
    ) -> Parsed<Self> {
        let (width, names) = (first.cells.len(), &preamble.names);
        let name = |column: usize| names.get(column).map(|name| &**name);
        let is_margin = |column: &usize| {
            let is_empty =
                |row: &&Record| row.cells.get(*column).is_some_and(|it| it.trim_ascii().is_empty());
            width > 1 && name(*column).is_none_or(str::is_empty) && sampled.iter().all(is_empty)
        };
        let start = (0..width).take_while(is_margin).count();
        let end = width - (start..width).rev().take_while(is_margin).count();
        let is_named = end > start + 1 && cells.read(&first.cells[start]) == Cell::Text;
        let is_nameless = preamble.has_nameless_column && start == 0;
        let has_row_names = is_named || is_nameless;
        let all = start + usize::from(has_row_names)..end;
        let is_wanted = |(index, column): &(usize, usize)| {
            wanted.is_none_or(|wanted| wanted(*index, name(*column)))
        };
        let columns: Vec<usize> =
            all.clone().enumerate().filter(is_wanted).map(|(_, column)| column).collect();
        if columns.is_empty() {
            let present = match names.is_empty() {
                true => format!("numbered from 1 to {}", all.len()),
                false => shortened_list(&names[all]),
            };
            return Err(format!("it has no such column: its own are {present}").into());
        }
        let names = columns.iter().filter_map(|&column| name(column)).map(String::from).collect();
        Ok(Self {
            cells,
            width,
            first_line: first.line,
            columns,
            margins: (0..start).chain(end..width).collect(),
            doubtful_names: (is_named && !is_nameless && start == 0)
                .then(|| (not_a_number(first, 0), 0)),
            has_row_names,
            total_line: None,
            values: Vec::new(),
            are_integers: true,
            gaps: (0, 0),
            layout: Layout { names, is_selected: wanted.is_some(), ..Layout::default() },
        })
    }

    fn push(&mut self, record: &Record) -> Parsed<()> {
        let (line, row) = (record.line, self.values.len() / self.columns.len());
        let is_filled = |&column: &usize| {
            record.cells.get(column).is_some_and(|it| !it.trim_ascii().is_empty())
        };
        let needed = self.width
            - self
                .margins
                .iter()
                .rev()
                .zip((0..self.width).rev())
                .take_while(|(a, b)| *a == b)
                .count();
        if record.cells.len() < needed
            || self.margins.iter().any(is_filled)
            || (self.width..record.cells.len()).any(|it| is_filled(&it))
        {
            let (cells, first) = (record.cells.len(), self.first_line);
            return Err(
                format!("line {line} has {cells} cell(s), and line {first} has {needed}").into()
            );
        }
        if self.layout.lines.last().is_none_or(|&(first, at)| at + (row - first) as u64 != line) {
            self.layout.lines.push((row, line));
        }
        let name = record.cells[0].trim_ascii();
        if self.has_row_names
            && ["total", "sum"].iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
        {
            self.total_line = Some(line);
        }
        if let Some((_, lead)) = &mut self.doubtful_names {
            *lead += if { self.cells }.read(&record.cells[0]).is_number() { -1 } else { 1 };
        }
        for &column in &self.columns {
            let cell = self.cells.read(&record.cells[column]);
            self.are_integers &= matches!(cell, Cell::Integer(_));
            grow(&mut self.values)?;
            self.values.push(match cell {
                Cell::Integer(value) | Cell::Real(value) => value,
                Cell::Empty => {
                    self.gaps = (self.gaps.0 + 1, if self.gaps.0 == 0 { line } else { self.gaps.1 });
                    f64::NAN
                }
                Cell::Text if row == 0 && self.layout.names.is_empty() => {
                    return Err(format!("{}; if that line names the columns, add --header=yes", not_a_number(record, column)).into());
                }
                Cell::Text => return Err(not_a_number(record, column).into()),
                Cell::Ambiguous => {
                    let text = shortened(&String::from_utf8_lossy(&record.cells[column]));
                    return Err(format!("line {line}: {text:?} may have a decimal mark or group its thousands: give the decimal mark with --decimal=point or --decimal=comma").into());
                }
            });
        }
        Ok(())
    }

    fn finish(mut self, preamble: &Preamble) -> Parsed<Contents> {
        if let Some((mistake, ..=0)) = self.doubtful_names {
            return Err(mistake.into());
        }
        if let (count @ 1.., line) = self.gaps {
            self.layout
                .notes
                .push(format!("{count} empty cell(s) are taken as NaN, the first on line {line}"));
        }
        let total = self
            .total_line
            .map(|line| format!("line {line} looks like a total, and is taken as a row"));
        self.layout.notes.extend(total);
        let parts = [
            (preamble.has_title, "a title"),
            (!preamble.names.is_empty(), "a header"),
            (self.has_row_names, "row names"),
        ];
        let parts: Vec<&str> =
            parts.into_iter().filter_map(|(has, part)| has.then_some(part)).collect();
        if !parts.is_empty() {
            self.layout.skipped = format!(", besides {}", parts.join(" and "));
        }
        let shape = vec![self.values.len() / self.columns.len(), self.columns.len()];
        let stored = Stored::of_text(self.values.iter().copied(), self.are_integers);
        Ok(Contents { shape, stored, numbers: Numbers::Dense(self.values), layout: self.layout })
    }
}

pub fn shortened_list(names: &[String]) -> String {
    let more = if names.len() > 12 { ", ..." } else { "" };
    Vec::from_iter(names.iter().take(12).map(|name| format!("{:?}", shortened(name)))).join(", ")
        + more
}
