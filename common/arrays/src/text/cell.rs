//! What one cell of a table says.

use crate::{Value, flags::Mark};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Integer(i128),
    Real(f64),
    Empty,
    Text,
    /// Such as 1,234, where nothing has shown which mark is the decimal one.
    Ambiguous,
}

impl Cell {
    pub fn is_number(self) -> bool {
        !matches!(self, Self::Empty | Self::Text)
    }
}

/// Reads cells, and learns the decimal mark from the first that shows it.
#[derive(Clone, Copy)]
pub struct Cells {
    pub mark: Option<Mark>,
    /// What 1.234 and 1,234 mean until then, if anything.
    pub presumed: Mark,
}

impl Cells {
    pub fn read(&mut self, bytes: &[u8]) -> Cell {
        let text = String::from_utf8_lossy(bytes);
        let usual = match self.mark {
            Some(Mark::Comma) if !text.contains('.') && !text.ends_with(',') => {
                plain(&text.replace(',', "."))
            }
            Some(Mark::Point) => plain(&text),
            _ => None,
        };
        if let Some(cell) = usual {
            return cell;
        }
        let text = text.trim();
        if let Some(mark) = self.mark.or((!text.contains(['.', ','])).then_some(Mark::Point)) {
            return spelled(text, mark);
        }
        match [Mark::Point, Mark::Comma].map(|mark| spelled(text, mark)) {
            [Cell::Text, Cell::Text] => Cell::Text,
            [cell, Cell::Text] => self.learn(Mark::Point, cell),
            [Cell::Text, cell] => self.learn(Mark::Comma, cell),
            [cell @ Cell::Real(_), _] if self.presumed == Mark::Point && text.contains('.') => cell,
            [_, cell @ Cell::Real(_)] if self.presumed == Mark::Comma && text.contains(',') => cell,
            _ => Cell::Ambiguous,
        }
    }

    fn learn(&mut self, mark: Mark, cell: Cell) -> Cell {
        self.mark = Some(mark);
        cell
    }
}

/// As programs write numbers.
fn plain(text: &str) -> Option<Cell> {
    if let Some(integer) = Value::parse_integer(text) {
        return Some(Cell::Integer(integer));
    }
    let is_too_large =
        |value: &f64| value.is_infinite() && text.ends_with(|c: char| c.is_ascii_digit());
    text.parse().ok().filter(|value| !is_too_large(value)).map(Cell::Real)
}

/// As R and spreadsheets do too.
fn spelled(text: &str, mark: Mark) -> Cell {
    match text {
        "" => return Cell::Empty,
        "NA" | "<NA>" | "N/A" | "n/a" | "#N/A" | "#NV" => return Cell::Real(f64::NAN),
        "TRUE" | "True" => return Cell::Integer(1),
        "FALSE" | "False" => return Cell::Integer(0),
        _ if !text.contains(['.', ','])
            && let Some(cell) = plain(text) =>
        {
            return cell;
        }
        _ => {}
    }
    let (decimal, group) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (text, is_percent) = text.strip_suffix('%').map_or((text, false), |rest| (rest, true));
    let text = text.replace('\u{2212}', "-").replacen(['$', '€', '£'], "", 1);
    let (sign, digits) = text.trim().split_at(usize::from(text.trim().starts_with(['-', '+'])));
    let (whole, fraction) = digits.split_at(digits.find(decimal).unwrap_or(digits.len()));
    let mut groups = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let is_digits = |it: &str| it.bytes().all(|it| it.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    let may_lead = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    if !groups.clone().all(|it| may_lead && it.len() == 3 && is_digits(it))
        || fraction.contains(group)
        || fraction == ","
    {
        return Cell::Text;
    }
    // Fortran writes a D for the exponent.
    let fraction = fraction.replacen(decimal, ".", 1).replace('D', "e");
    let exponent = if is_percent { "e-2" } else { "" };
    plain(&format!("{sign}{first}{}{fraction}{exponent}", groups.collect::<String>()))
        .unwrap_or(Cell::Text)
}

#[cfg(test)]
mod tests {
    use super::{Cell::*, *};

    #[test]
    fn numbers_are_read_as_people_spell_them() {
        for (text, expected) in [
            (" +12 ", Integer(12)),
            ("-1.5e-3", Real(-0.0015)),
            ("1.0D+02", Real(100.0)),
            ("\u{2212}2,5", Real(-2.5)),
            ("1,234.5", Real(1234.5)),
            ("1.234.567,5", Real(1_234_567.5)),
            ("1\u{a0}234", Integer(1234)),
            ("-$1,234,567", Integer(-1_234_567)),
            ("7.1%", Real(0.071)),
            ("0,125", Real(0.125)),
            ("1.234", Real(1.234)),
            ("-Inf", Real(f64::NEG_INFINITY)),
            ("1,234", Ambiguous),
            ("1,23,4", Text),
            ("1 2", Text),
            ("12.5.2024", Text),
            ("2024-01-02", Text),
            ("%", Text),
            ("-", Text),
        ] {
            let cell = Cells { mark: None, presumed: Mark::Point }.read(text.as_bytes());
            assert_eq!(cell, expected, "{text:?}");
        }
    }
}
