//! Cuts text into records, and finds the delimiter that does.

use super::cell::{Cell, Cells};
use crate::{Parsed, Spelling, flags::Mark};
use csv::{ByteRecord, ReaderBuilder, Terminator};
use std::io::{Chain, Read};

/// How many records show a file's dialect.
const SAMPLED: usize = 200;
/// What a spreadsheet writes for a formula that has failed, which is no comment.
const ERRORS: [&str; 7] = ["#N/A", "#DIV/0", "#VALUE", "#REF!", "#NUM!", "#NAME?", "####"];

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    terminator: u8,
    pub cells: Cells,
}

#[derive(Clone, Default)]
pub struct Record {
    pub cells: ByteRecord,
    /// Where it ends.
    pub line: u64,
}

impl Record {
    pub fn is_comment(&self) -> bool {
        let first = self.cells.get(0).unwrap_or_default().trim_ascii();
        let is_error =
            |it: &&str| first.starts_with(it.as_bytes()) && (*it != "####" || self.cells.len() > 1);
        first.starts_with(b"%") || first.starts_with(b"#") && !ERRORS.iter().any(is_error)
    }
}

pub struct Records<R> {
    reader: csv::Reader<Chain<R, &'static [u8]>>,
    dialect: Dialect,
    spare: ByteRecord,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, dialect: Dialect) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(dialect.delimiter);
        // With a newline at the very end, the reader is always one line past the record.
        let end: &[u8] = if dialect.terminator == b'\n' { b"\n" } else { b"" };
        let reader =
            builder.terminator(Terminator::Any(dialect.terminator)).from_reader(text.chain(end));
        Self { reader, dialect, spare: ByteRecord::new() }
    }

    /// Reads the next record that is not blank, if there is one.
    pub fn next(&mut self, record: &mut Record) -> Parsed<bool> {
        while self.reader.read_byte_record(&mut record.cells)? {
            let position = self.reader.position();
            record.line = if self.dialect.terminator == b'\n' {
                position.line() - 1
            } else {
                position.record()
            };
            // pandas writes a lone missing value as "", and nothing else gives one cell with no bytes.
            if record.cells.len() == 1 && record.cells[0].is_empty() {
                return Ok(true);
            }
            if self.dialect.delimiter == b' ' {
                self.spare.clear();
                let words = record.cells.iter().flat_map(|cell| cell.split(|&it| it == b'\t'));
                self.spare.extend(words.filter(|word| !word.trim_ascii().is_empty()));
                std::mem::swap(&mut self.spare, &mut record.cells);
            }
            if record.cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The first records of a file's `head`. If `is_partial`, the last may be cut off, and is left out.
pub fn sample(head: &[u8], is_partial: bool, dialect: Dialect) -> Parsed<Vec<Record>> {
    let (mut records, mut record, mut sampled) =
        (Records::new(head, dialect), Record::default(), Vec::new());
    let mut rows = 0;
    while rows < SAMPLED && records.next(&mut record)? {
        rows += usize::from(!record.is_comment());
        sampled.push(record.clone());
    }
    if is_partial && (3..SAMPLED).contains(&rows) {
        sampled.pop();
    }
    Ok(sampled)
}

impl Dialect {
    /// The one that finds the most numbers in a file's head.
    pub fn of(head: &[u8], is_partial: bool, spelling: Spelling) -> Parsed<Self> {
        let terminator =
            if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' };
        let mut best: Option<(usize, Self)> = None;
        for delimiter in *b",;\t| " {
            let presumed = if delimiter == b';' { Mark::Comma } else { Mark::Point };
            let mut dialect =
                Self { delimiter, terminator, cells: Cells { mark: spelling.decimal, presumed } };
            let rows = sample(head, is_partial, dialect)?;
            let rows: Vec<&Record> = rows.iter().filter(|it| !it.is_comment()).collect();
            // A comma between digits may be a decimal mark, so what it would cut in two counts twice.
            let mut worth = |cell: &[u8]| match dialect.cells.read(cell) {
                Cell::Empty | Cell::Text => 0,
                _ if delimiter == b',' => 2,
                _ => 2 * cell.split(|&it| it == b',').count(),
            };
            let numbers: usize = rows.iter().flat_map(|it| &it.cells).map(&mut worth).sum();
            let is_used = rows.last().is_some_and(|it| it.cells.len() > 1);
            let score = match delimiter {
                b',' if spelling.decimal == Some(Mark::Comma) && !head.contains(&b'"') => continue,
                b',' if is_used && has_decimal_commas(&rows) && spelling.decimal.is_none() => {
                    continue;
                }
                _ if is_used => numbers + 1,
                // One column.
                b'\t' => numbers,
                _ => continue,
            };
            if best.is_none_or(|(most, _)| score > most) {
                best = Some((score, dialect));
            }
        }
        Ok(best.expect("a tab always does").1)
    }
}

/// Whether every row that has a comma could be one number, cut in two at its decimal mark.
pub fn could_be_cut(rows: &[&Record]) -> bool {
    let is_digits = |it: &[u8]| !it.is_empty() && it.iter().all(u8::is_ascii_digit);
    let is_cut = |row: &&Record| {
        let fraction = row.cells.get(1).unwrap_or(b"0").trim_ascii_end();
        let fraction = fraction.split(|it| b"eE".contains(it)).next().unwrap_or_default();
        row.cells.len() <= 2 && !row.cells[0].contains(&b'.') && is_digits(fraction)
    };
    rows.iter().all(is_cut)
}

/// Whether they are: as in 1,05, or under a header of one name.
fn has_decimal_commas(rows: &[&Record]) -> bool {
    let is_name =
        |cell: &[u8]| Cells { mark: None, presumed: Mark::Point }.read(cell) == Cell::Text;
    let has_one_name =
        rows[0].cells.len() == 1 && is_name(&rows[0].cells[0]) && !rows[0].cells[0].contains(&b' ');
    let is_telling = |row: &&Record| {
        row.cells.get(1).is_some_and(|it| it.trim_ascii().len() > 1 && it[0] == b'0')
    };
    could_be_cut(rows) && (has_one_name || rows.iter().any(is_telling))
}
