//! Collects a table's numbers, row by row.

use super::{
    Column, Layout, Wanted,
    cell::{Cell, Cells},
    preamble::Preamble,
    quoted, quoted_list,
    records::Record,
};
use crate::{
    Parsed, Value,
    input::{Contents, Numbers},
    list::List,
};
use std::{collections::BTreeMap, ops::Range};

pub struct Rows {
    cells: Cells,
    /// The columns that are not empty, and the line that shows them.
    filled: Range<usize>,
    first_line: u64,
    has_margins: bool,
    kept: Vec<usize>,
    has_row_names: bool,
    /// If rows start with a name only because the first does: what is wrong with it as a number, and by how
    /// many the words in that column outnumber the numbers.
    doubtful_names: Option<(String, i64)>,
    values: List,
    previous_line: u64,
    /// What the user should know of, each with its first line and how often it occurs.
    oddities: BTreeMap<&'static str, (u64, u64)>,
    layout: Layout,
}

fn not_a_number(record: &Record, column: usize) -> String {
    format!(
        "line {}, column {}: {} is not a number",
        record.line,
        column + 1,
        quoted(&record.cells[column])
    )
}

fn is_filled(record: &Record, column: usize) -> bool {
    record.cells.get(column).is_some_and(|cell| !cell.trim_ascii().is_empty())
}

impl Rows {
    pub fn new(
        sampled: &[&Record],
        preamble: &Preamble,
        cells: Cells,
        wanted: Wanted,
    ) -> Parsed<Self> {
        let (first, names) = (sampled[0], &preamble.names);
        let width = first.cells.len();
        let is_margin = |&column: &usize| {
            let is_nameless = names.get(column).is_none_or(String::is_empty);
            width > 1 && is_nameless && !sampled.iter().any(|row| is_filled(row, column))
        };
        let start = (0..width).take_while(is_margin).count();
        let end = width - (start..width).rev().take_while(is_margin).count();
        let is_word = |row: &&&Record| {
            row.cells.get(start).is_some_and(|it| { cells }.read(it) == Cell::Text)
        };
        let are_words = 2 * sampled.iter().filter(is_word).count() > sampled.len();
        let is_named = end > start + 1 && (are_words || is_word(&&first));
        let numbers_start = preamble.nameless_columns.max(start + usize::from(is_named));
        let is_kept = |&index: &usize| match (wanted, index < numbers_start) {
            (Some(wanted), names_rows) => wanted(Column { index, names, names_rows }),
            (None, names_rows) => !names_rows,
        };
        let kept: Vec<usize> = (start..end).filter(is_kept).collect();
        if kept.is_empty() {
            let present = match names.is_empty() {
                true => format!("numbered from {} to {end}", start + 1),
                false => quoted_list(&names[start..end]),
            };
            return Err(format!("it has no such column: its own are {present}").into());
        }
        let is_doubtful = is_named
            && start == 0
            && preamble.nameless_columns == 0
            && (wanted.is_none() || names.is_empty());
        let names = kept.iter().filter_map(|&column| names.get(column).cloned()).collect();
        Ok(Self {
            cells,
            filled: start..end,
            first_line: first.line,
            has_margins: (start..end) != (0..width),
            kept,
            has_row_names: numbers_start > start,
            doubtful_names: is_doubtful.then(|| (not_a_number(first, 0), 0)),
            values: List::default(),
            previous_line: 0,
            oddities: BTreeMap::new(),
            layout: Layout { names, is_selected: wanted.is_some(), ..Layout::default() },
        })
    }

    fn note(&mut self, oddity: &'static str, line: u64) {
        self.oddities.entry(oddity).or_insert((line, 0)).1 += 1;
    }

    pub fn push(&mut self, record: &Record) -> Parsed<()> {
        if record.is_comment {
            let is_number = |&column: &usize| {
                column == 0 || { self.cells }.read(&record.cells[column]).is_number()
            };
            let is_like_a_row = record.cells.len() == self.filled.end
                && self.filled.end > 1
                && self.kept.iter().all(is_number);
            if is_like_a_row && !self.has_row_names && !self.values.is_empty() {
                self.note("a line that looks like a row is skipped as a comment", record.line);
            }
            if !(is_like_a_row && self.has_row_names) {
                return Ok(());
            }
        }
        self.require_shape(record)?;
        self.note_oddities(record);
        let row = self.values.len() / self.kept.len();
        if row == 0 || record.line != self.previous_line + 1 {
            self.layout.lines.push((row, record.line));
        }
        self.previous_line = record.line;
        if let Some((_, lead)) = &mut self.doubtful_names {
            *lead += if { self.cells }.read(&record.cells[0]).is_number() { -1 } else { 1 };
        }
        for index in 0..self.kept.len() {
            let value = self.number(record, self.kept[index])?;
            self.values.push(value)?;
        }
        Ok(())
    }

    fn require_shape(&self, record: &Record) -> Parsed<()> {
        let (Range { start, end }, cells, line) =
            (self.filled.clone(), record.cells.len(), record.line);
        let last = &record.cells[cells - 1];
        // Only a quote that is open at the end of the file takes in its last line break.
        if last.ends_with(b"\n") {
            let opened = line + 1 - last.iter().filter(|&&it| it == b'\n').count() as u64;
            return Err(format!("line {opened} has a quote that is never closed").into());
        }
        if let Some(column) = (0..start).find(|&column| is_filled(record, column)) {
            return Err(format!(
                "line {line} has a cell in column {}, which is empty above it",
                column + 1
            )
            .into());
        }
        if cells < end || (end..cells).any(|column| is_filled(record, column)) {
            return Err(format!(
                "line {line} has {cells} cell(s), and line {} has {end}",
                self.first_line
            )
            .into());
        }
        Ok(())
    }

    fn note_oddities(&mut self, record: &Record) {
        if let Some(line) = record.hollow_line.filter(|_| !self.values.is_empty()) {
            self.note("a row of empty cells is skipped", line);
        }
        if record.line > self.previous_line + 1 && record.cells.as_slice().contains(&b'\n') {
            self.note("a quoted cell runs over several lines", record.line);
        }
        let is_total = |word: &[u8]| record.cells[0].trim_ascii().eq_ignore_ascii_case(word);
        if is_total(b"total") || is_total(b"sum") {
            self.note("what looks like a total is taken as a row", record.line);
        }
    }

    fn number(&mut self, record: &Record, column: usize) -> Parsed<Value> {
        let why = match self.cells.read(&record.cells[column]) {
            Cell::Integer(integer) => return Ok(Value::Integer(integer)),
            Cell::Real(real) => return Ok(Value::Real(real)),
            Cell::Empty => {
                self.note("an empty cell is taken as NaN", record.line);
                return Ok(Value::Real(f64::NAN));
            }
            Cell::Text if record.line == self.first_line && self.layout.names.is_empty() => {
                not_a_number(record, column) + "; if that line names the columns, add --header=yes"
            }
            Cell::Text
                if record.line == self.first_line
                    && !self.layout.is_selected
                    && self.kept.len() > 1
                    && record.cells[column].iter().any(u8::is_ascii_alphabetic) =>
            {
                not_a_number(record, column)
                    + "; only the first column may have words, unless you choose a --column"
            }
            Cell::Text => not_a_number(record, column),
            Cell::Ambiguous => format!(
                "line {}: {} may have a decimal mark or group its thousands: give the decimal mark with \
                 --decimal=point or --decimal=comma",
                record.line,
                quoted(&record.cells[column])
            ),
        };
        Err(why.into())
    }

    pub fn finish(mut self, preamble: Preamble) -> Parsed<Contents> {
        if let Some((mistake, ..=0)) = self.doubtful_names {
            return Err(mistake.into());
        }
        let note = |(oddity, (line, count))| match count {
            1 => format!("line {line}: {oddity}"),
            _ => format!("line {line}: {oddity}, {count} times in all"),
        };
        self.layout.notes =
            preamble.note.into_iter().chain(self.oddities.into_iter().map(note)).collect();
        self.layout.notes.extend(self.values.note());
        let parts = [
            (preamble.has_title, "a title"),
            (!preamble.names.is_empty(), "a header"),
            (self.has_row_names, "row names"),
            (self.has_margins, "an empty column"),
        ];
        let parts: Vec<&str> =
            parts.into_iter().filter_map(|(has, part)| has.then_some(part)).collect();
        if !parts.is_empty() {
            self.layout.skipped = format!(", besides {}", parts.join(" and "));
        }
        let shape = vec![self.values.len() / self.kept.len(), self.kept.len()];
        let stored = self.values.stored();
        Ok(Contents { shape, stored, numbers: Numbers::Dense(self.values), layout: self.layout })
    }
}
