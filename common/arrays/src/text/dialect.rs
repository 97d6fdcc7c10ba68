//! Finds a table's delimiter.

use super::{
    cell::{Cell, Cells},
    records::{Record, sample},
};
use crate::{Parsed, Spelling, flags::Mark};

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub terminator: u8,
    pub cells: Cells,
}

impl Dialect {
    /// The first that suits a file's head. Commas and spaces come last, since they occur inside cells too.
    pub fn of(head: &[u8], is_partial: bool, spelling: Spelling) -> Parsed<Self> {
        let terminator =
            if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' };
        let with = |delimiter| {
            let presumed = if delimiter == b';' { Mark::Comma } else { Mark::Point };
            Self { delimiter, terminator, cells: Cells { mark: spelling.decimal, presumed } }
        };
        for dialect in b"\t;|, ".map(with) {
            let sampled = sample(head, is_partial, dialect)?;
            let rows: Vec<&Record> = sampled.iter().filter(|it| !it.is_comment).collect();
            // Titles and headers are in the upper half.
            let lower = &rows[rows.len() / 2..];
            let suited = lower.iter().filter(|row| dialect.suits(row)).count();
            if suited == 0 || 2 * suited < lower.len() + usize::from(dialect.delimiter == b' ') {
                continue;
            }
            let are_decimal_commas = dialect.delimiter == b','
                && match spelling.decimal {
                    Some(mark) => {
                        mark == Mark::Comma && (could_be_cut(&rows) || !head.contains(&b'"'))
                    }
                    None => has_decimal_commas(&rows),
                };
            if !are_decimal_commas {
                return Ok(dialect);
            }
            if could_be_cut(&rows) {
                break;
            }
        }
        Ok(with(b'\t')) // one column
    }

    /// Whether it has cut a number out of a row, and left no numbers together in one cell.
    fn suits(self, row: &Record) -> bool {
        let read = |cell| { self.cells }.read(cell);
        let is_several = |cell| {
            let text = <[u8]>::trim_ascii(cell);
            read(cell) == Cell::Text
                && text.iter().all(|it| b"0123456789.,+-eE \t".contains(it))
                && text.iter().any(|it| b", \t".contains(it))
                && text.iter().any(u8::is_ascii_digit)
        };
        row.cells.len() > 1
            && row.cells.iter().any(|it| read(it).is_number())
            && !row.cells.iter().any(is_several)
    }
}

/// Whether every row that has a comma could be one number, cut in two at its decimal mark.
pub fn could_be_cut(rows: &[&Record]) -> bool {
    let is_cut = |row: &&Record| {
        let joined = [&row.cells[0], b",", row.cells.get(1).unwrap_or_default()].concat();
        let mut cells = Cells { mark: Some(Mark::Comma), presumed: Mark::Comma };
        row.cells.len() == 2
            && row.cells[0].last().is_some_and(u8::is_ascii_digit)
            && cells.read(&joined).is_number()
    };
    rows.iter().filter(|row| row.cells.len() > 1).all(is_cut)
}

/// Whether they are: as in 1,05, or under a header of one word.
fn has_decimal_commas(rows: &[&Record]) -> bool {
    let (first, mut cells) = (&rows[0].cells, Cells { mark: None, presumed: Mark::Point });
    let has_one_name =
        first.len() == 1 && cells.read(&first[0]) == Cell::Text && !first[0].contains(&b' ');
    let is_telling = |row: &&Record| {
        row.cells.get(1).is_some_and(|it| it.trim_ascii().len() > 1 && it[0] == b'0')
    };
    could_be_cut(rows) && (has_one_name || rows.iter().any(is_telling))
}
