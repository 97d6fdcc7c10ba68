//! Finds where a table's numbers start: below its titles and its header, and beside its row names.

use super::{
    cell::{Cell, Cells},
    dialect::Dialect,
    records::Record,
};
use crate::{Parsed, flags::Header};
use std::collections::HashSet;

/// The top of a table.
pub struct Preamble {
    /// The line of the first row of numbers.
    pub first_line: u64,
    /// One for each cell of a row, or none.
    pub names: Vec<String>,
    /// How many of the first columns the header leaves without a name, since they name the rows.
    pub nameless_columns: usize,
    /// The last line that is above the table.
    pub last_line: u64,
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
        let nameless = self.cells.iter().take_while(|&&cell| cell == Cell::Empty).count();
        let is_title = self.words() == 1 && row.cells.len() > 1 && self.cells[0] == Cell::Text;
        self.is_words()
            && !is_title
            && self.words() + nameless.max(1) >= row.words() + row.numbers()
            && (row.cells.len() - 1..=row.cells.len()).contains(&self.cells.len())
    }

    /// Its numbers after an optional first cell, if they are rising integers.
    fn rising(&self) -> Option<Vec<i128>> {
        let rest = self.cells[usize::from(!self.cells[0].is_number())..].iter();
        let integers: Vec<i128> = rest
            .map(|&it| if let Cell::Integer(it) = it { Some(it) } else { None })
            .collect::<Option<_>>()?;
        (!integers.is_empty() && integers.is_sorted_by(|a, b| a < b)).then_some(integers)
    }
}

/// Whether rows start as those of R and pandas do: with words, or with whole numbers that differ.
fn have_names(rows: &[Row]) -> bool {
    let mut seen = HashSet::new();
    rows.iter().all(|row| {
        matches!(row.cells[0], Cell::Text | Cell::Integer(0..)) && seen.insert(&row.record.cells[0])
    })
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
    let Some(numbers) = first.rising().filter(|_| !below.is_empty()) else { return Ok(false) };
    let (line, is_wide) = (first.record.line, first.cells.len() > 1);
    let are_reals_below =
        below.iter().flat_map(|row| &row.cells).any(|it| matches!(it, Cell::Real(_)));
    let counts_from = |start: i128| numbers.iter().zip(start..).all(|(&it, count)| it == count);
    let are_usual_names = counts_from(0) || numbers.iter().all(|it| (1900..=2100).contains(it));
    let is_doubtful = match first.cells[0] {
        Cell::Empty if counts_from(0) || counts_from(1) && have_names(below) => {
            return Ok(true);
        }
        Cell::Empty | Cell::Text => (are_usual_names || are_reals_below) && numbers.len() > 1,
        _ => is_wide && are_usual_names && are_reals_below,
    };
    if is_doubtful {
        return Err(format!(
            "line {line} may be numbers, or the names of the columns: say which with --header=no or --header=yes"
        )
        .into());
    }
    *note = (are_usual_names && (is_wide || numbers[0] == 0)).then(|| {
        format!("line {line} is taken as numbers; if it names the columns, as in pandas, add --header=yes")
    });
    Ok(false)
}

/// One for each cell of the `rows`, if the header has as many.
fn names_in(header: &Record, rows: &[Row]) -> Option<Vec<String>> {
    let name =
        |cell| String::from_utf8_lossy(cell).trim().trim_start_matches('#').trim().to_owned();
    let (mut names, first) = (Vec::from_iter(header.cells.iter().map(name)), &rows[0].cells);
    if names.len() + 1 == first.len() {
        if first.last() == Some(&Cell::Empty) {
            names.push(String::new());
        } else if have_names(rows) {
            names.insert(0, String::new());
        }
    }
    (names.len() == first.len()).then_some(names)
}

/// NumPy writes the header as a comment, with whatever delimiter its user chose.
fn names_in_comment(comment: &Record, width: usize) -> Option<Vec<String>> {
    let text = Vec::from_iter(comment.cells.iter().map(String::from_utf8_lossy)).join(",");
    let text = text.trim().trim_start_matches(['#', '%']).rsplit(':').next()?;
    if text.starts_with("sep=") || !text.contains(char::is_alphabetic) {
        return None;
    }
    let split = |delimiters: &[char]| {
        Vec::from_iter(
            text.split(delimiters).map(str::trim).filter(|it| !it.is_empty()).map(String::from),
        )
    };
    [split(&[',', ';']), split(&[',', ' ', '\t'])].into_iter().find(|names| names.len() == width)
}

impl Preamble {
    /// From a file's first records.
    pub fn of(sampled: &[Record], dialect: Dialect, given: Option<Header>) -> Parsed<Self> {
        let (mut cells, mut note) = (dialect.cells, None);
        let rows = sampled.iter().filter(|record| !record.is_comment);
        let rows: Vec<Row> = rows.map(|record| Row::new(record, &mut cells)).collect();
        // The typical row, which a ragged one is not.
        let mut typical: Vec<&Row> = rows.iter().filter(|row| row.numbers() > 0).collect();
        typical.drain(..typical.len() / 4);
        typical.sort_by_key(|row| row.cells.len());
        let typical = typical.get(typical.len() / 2).ok_or_else(|| match rows.last() {
            Some(last) => format!(
                "it has no numbers, only text such as {}",
                super::quoted(&last.record.cells[0])
            ),
            None => "it has no numbers".into(),
        })?;
        let (mut start, mut header) = if given == Some(Header::No) {
            (0, None)
        } else {
            words_above(&rows, typical, dialect)
        };
        if let Some(units) = header.filter(|header| header + 1 < start) {
            note = Some(format!(
                "line {} has only words, and is skipped",
                rows[units + 1].record.line
            ));
        }
        let has_header = match (given, &rows[start..]) {
            (None, [first, below @ ..]) if header.is_none() => is_header(first, below, &mut note)?,
            _ => given == Some(Header::Yes) && header.is_none(),
        };
        if has_header {
            (start, header) = (start + 1, Some(start));
        }
        let first = rows.get(start).ok_or("it has no numbers below its header")?;
        let (first_line, width) = (first.record.line, first.cells.len());
        let comments = sampled
            .iter()
            .filter(|it| it.is_comment && it.line < first_line && given != Some(Header::No));
        let names = match header {
            Some(header) => names_in(rows[header].record, &rows[start..]),
            None => comments.rev().find_map(|comment| names_in_comment(comment, width)),
        };
        let names = names.unwrap_or_default();
        let nameless_columns =
            names.iter().take_while(|name| ["", "Unnamed: 0"].contains(&name.as_str())).count()
                % names.len().max(1);
        let has_title = start > usize::from(header.is_some() && !names.is_empty());
        let last_line = start.checked_sub(1).map_or(0, |above| rows[above].record.line);
        Ok(Self { first_line, last_line, names, nameless_columns, has_title, note })
    }
}
