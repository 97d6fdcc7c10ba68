//! Matrix Market files: dense ones, which go column by column, and sparse ones.

use crate::{
    MAX_NUMBERS, Number, Parsed, Stored, grow,
    input::{Contents, Numbers},
    require_within_limit,
    sparse::Entry,
};
use std::io::{self, BufRead, BufReader, Read, Write};

struct Banner {
    is_sparse: bool,
    has_values: bool,
    are_integers: bool,
    /// What an entry is multiplied by to give the one across the diagonal, if only one of them is listed.
    mirror: Option<f64>,
}

impl Banner {
    fn parse(line: &str) -> Parsed<Self> {
        let line = line.to_ascii_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, "matrix", format @ ("coordinate" | "array"), field, symmetry] = words[..] else {
            return Err(
                "its first line should be like `%%MatrixMarket matrix coordinate real general`"
                    .into(),
            );
        };
        let (has_values, are_integers) = match field {
            "real" | "double" => (true, false),
            "integer" | "unsigned-integer" => (true, true),
            "pattern" if format == "coordinate" => (false, true),
            _ => return Err(format!("its numbers are {field}, and not real or integer").into()),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return Err(format!("{symmetry:?} is no kind of symmetry").into()),
        };
        Ok(Self { is_sparse: format == "coordinate", has_values, are_integers, mirror })
    }
}

struct Lines<R> {
    reader: BufReader<R>,
    bytes: Vec<u8>,
    number: u64,
}

impl<R: Read> Lines<R> {
    /// The next line that is not blank.
    fn next(&mut self) -> Parsed<Option<std::borrow::Cow<'_, str>>> {
        loop {
            self.bytes.clear();
            if self.reader.read_until(b'\n', &mut self.bytes)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if !self.bytes.trim_ascii().is_empty() {
                return Ok(Some(String::from_utf8_lossy(self.bytes.trim_ascii())));
            }
        }
    }

    /// The numbers of the next line that is no comment, which must have `count` of them.
    fn numbers(&mut self, count: usize) -> Parsed<Option<[f64; 3]>> {
        let outcome = loop {
            let Some(line) = self.next()? else { return Ok(None) };
            if !line.starts_with('%') {
                break parse_numbers(&line, count);
            }
        };
        outcome.map(Some).map_err(|why| self.error(why))
    }

    fn error(&self, why: impl std::fmt::Display) -> Box<dyn std::error::Error> {
        format!("line {}: {why}", self.number).into()
    }
}

fn parse_numbers(line: &str, count: usize) -> Result<[f64; 3], String> {
    let (mut numbers, mut found) = ([1.0; 3], 0);
    for word in line.split_whitespace() {
        // Fortran writes a D for the exponent.
        let value = word.parse().or_else(|_| word.replace(['D', 'd'], "e").parse());
        numbers[found.min(2)] =
            value.map_err(|_| format!("{} is not a number", crate::text::quoted(word)))?;
        found += 1;
    }
    if found == count {
        Ok(numbers)
    } else {
        Err(format!("it has {found} number(s), and should have {count}"))
    }
}

pub fn parse(file: impl Read) -> Parsed<Contents> {
    let mut lines = Lines { reader: BufReader::new(file), bytes: Vec::new(), number: 0 };
    let banner = Banner::parse(&lines.next()?.unwrap_or_default())?;
    let sizes =
        lines.numbers(2 + usize::from(banner.is_sparse))?.ok_or("it has no line of sizes")?;
    if sizes.iter().any(|size| size.fract() != 0.0 || *size < 0.0) {
        return Err(lines.error("the sizes must be whole numbers"));
    }
    let [rows, columns, listed] = sizes.map(|size| size as usize);
    if rows.max(columns) > MAX_NUMBERS {
        return Err(format!(
            "too large: it is {rows} x {columns}, and the limit of a side is {MAX_NUMBERS}"
        )
        .into());
    }
    if banner.mirror.is_some() && rows != columns {
        return Err(lines.error("a symmetric matrix must be square"));
    }
    let (stored, numbers) = if banner.is_sparse {
        let entries =
            sparse(&mut lines, &banner, [rows, columns], require_within_limit(listed as u128)?)?;
        (
            Stored::of_text(entries.iter().map(|it| it.value), banner.are_integers),
            Numbers::Sparse(entries),
        )
    } else {
        require_within_limit(rows as u128 * columns as u128)?;
        let values = dense(&mut lines, &banner, [rows, columns])?;
        (Stored::of_text(values.iter().copied(), banner.are_integers), Numbers::Dense(values))
    };
    if !matches!(lines.numbers(0), Ok(None)) {
        return Err(lines.error("there are more entries than the line of sizes says"));
    }
    Ok(Contents { shape: vec![rows, columns], stored, numbers, layout: Default::default() })
}

fn cut_short(found: usize) -> String {
    format!("it is cut short, after {found} entries")
}

/// In order, row by row. Entries that are listed twice add up.
fn sparse(
    lines: &mut Lines<impl Read>,
    banner: &Banner,
    sides: [usize; 2],
    listed: usize,
) -> Parsed<Vec<Entry>> {
    let (mut entries, mut is_lower) = (Vec::new(), None);
    for found in 0..listed {
        let numbers = lines.numbers(2 + usize::from(banner.has_values))?;
        let [row, column, value] = numbers.ok_or_else(|| cut_short(found))?;
        let is_inside =
            |index: f64, side| index.fract() == 0.0 && (1.0..=side as f64).contains(&index);
        if !is_inside(row, sides[0]) || !is_inside(column, sides[1]) {
            return Err(lines.error(format!(
                "({row}, {column}) is outside the matrix, whose indices start at 1"
            )));
        }
        let (row, column) = (row as u32 - 1, column as u32 - 1);
        let across = banner.mirror.filter(|_| row != column);
        if across.is_some() && *is_lower.get_or_insert(row > column) != (row > column) {
            return Err(lines.error("a symmetric matrix must list only one of its triangles"));
        }
        let across = across.map(|sign| Entry { row: column, column: row, value: sign * value });
        for entry in [Entry { row, column, value }].into_iter().chain(across) {
            grow(&mut entries)?;
            entries.push(entry);
        }
    }
    entries.sort_unstable_by_key(|entry| (entry.row, entry.column));
    entries.dedup_by(|next, kept| {
        let is_same = (next.row, next.column) == (kept.row, kept.column);
        kept.value += if is_same { next.value } else { -0.0 };
        is_same
    });
    Ok(entries)
}

/// Row by row.
fn dense(
    lines: &mut Lines<impl Read>,
    banner: &Banner,
    [rows, columns]: [usize; 2],
) -> Parsed<Vec<f64>> {
    // A symmetric matrix lists its lower triangle, and a skew-symmetric one leaves out the diagonal.
    let first_row =
        |column: usize| banner.mirror.map_or(0, |sign| column + usize::from(sign < 0.0));
    let places =
        || (0..columns).flat_map(|column| (first_row(column)..rows).map(move |row| (row, column)));
    let mut listed = Vec::new();
    for _ in places() {
        grow(&mut listed)?;
        listed.push(lines.numbers(1)?.ok_or_else(|| cut_short(listed.len()))?[0]);
    }
    let mut values = vec![0.0; rows * columns];
    for ((row, column), value) in places().zip(listed) {
        if let Some(sign) = banner.mirror {
            values[column * columns + row] = sign * value;
        }
        values[row * columns + column] = value;
    }
    Ok(values)
}

pub fn write<T: Number>(file: &mut dyn Write, columns: usize, values: &[T]) -> io::Result<()> {
    let field = if matches!(T::TYPE, Stored::Float(_)) { "real" } else { "integer" };
    writeln!(
        file,
        "%%MatrixMarket matrix array {field} general\n{} {columns}",
        values.len() / columns
    )?;
    let mut by_column = (0..columns).flat_map(|column| values[column..].iter().step_by(columns));
    by_column.try_for_each(|value| writeln!(file, "{value:?}"))
}
