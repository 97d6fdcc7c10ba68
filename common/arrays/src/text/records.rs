//! Cuts text into records.

use super::{cell::Cell, dialect::Dialect};
use crate::Parsed;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use std::io::{Chain, Read};

/// How many records show a file's dialect.
const SAMPLED: usize = 200;

#[derive(Clone, Default)]
pub struct Record {
    pub cells: ByteRecord,
    /// Where it ends.
    pub line: u64,
    pub is_comment: bool,
    /// A line just above it that has delimiters and nothing else.
    pub hollow_line: Option<u64>,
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
        record.hollow_line = None;
        while self.reader.read_byte_record(&mut record.cells)? {
            let position = self.reader.position();
            record.line = if self.dialect.terminator == b'\n' {
                position.line() - 1
            } else {
                position.record()
            };
            // pandas writes a lone missing value as "", and nothing else gives one cell with no bytes.
            let is_missing = record.cells.len() == 1 && record.cells[0].is_empty();
            if self.dialect.delimiter == b' ' && !is_missing {
                self.spare.clear();
                let words = record.cells.iter().flat_map(|cell| cell.split(|&it| it == b'\t'));
                self.spare.extend(words.filter(|word| !word.trim_ascii().is_empty()));
                std::mem::swap(&mut self.spare, &mut record.cells);
            }
            if is_missing || record.cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
                record.is_comment = self.is_comment(&record.cells);
                return Ok(true);
            }
            record.hollow_line =
                record.hollow_line.or((record.cells.len() > 1).then_some(record.line));
        }
        Ok(false)
    }

    /// Not a spreadsheet's error, such as #DIV/0!, nor a row with a name, such as `#ff0000,1`.
    fn is_comment(&self, cells: &ByteRecord) -> bool {
        // Excel's hint at the delimiter.
        if cells[0].starts_with(b"sep=") {
            return true;
        }
        let [mark @ (b'#' | b'%'), rest @ ..] = cells[0].trim_ascii() else { return false };
        let is_error = *mark == b'#'
            && rest.len() > 1
            && rest[0].is_ascii_uppercase()
            && rest.iter().all(|it| it.is_ascii_uppercase() || b"/0!?".contains(it));
        let read = |cell| { self.dialect.cells }.read(cell);
        let is_row = self.dialect.delimiter != b' '
            && read(rest) == Cell::Text
            && cells.iter().skip(1).any(|cell| read(cell).is_number());
        !is_error && !is_row
    }
}

/// The first records of a file's `head`. If `is_partial`, the last may be cut off, and is left out.
pub fn sample(head: &[u8], is_partial: bool, dialect: Dialect) -> Parsed<Vec<Record>> {
    let (mut records, mut record, mut sampled) =
        (Records::new(head, dialect), Record::default(), Vec::new());
    let mut rows = 0;
    while rows < SAMPLED && records.next(&mut record)? {
        rows += usize::from(!record.is_comment);
        sampled.push(record.clone());
    }
    if is_partial && (3..SAMPLED).contains(&rows) {
        sampled.pop();
    }
    Ok(sampled)
}
