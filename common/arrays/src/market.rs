//! Matrix Market files: dense ones, which go column by column, and sparse ones.

use crate::{
    MAX_NUMBERS, Number, Parsed, Stored, Value, grow,
    input::{Contents, Numbers},
    list::List,
    require_within_limit,
    sparse::Entry,
    text::Layout,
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
    fn numbers(&mut self, count: usize) -> Parsed<Option<[Value; 3]>> {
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

fn parse_numbers(line: &str, count: usize) -> Result<[Value; 3], String> {
    let (mut numbers, mut found) = ([Value::Integer(1); 3], 0);
    for word in line.split_whitespace() {
        // Fortran writes a D for the exponent.
        let real = || word.parse().or_else(|_| word.replace(['D', 'd'], "e").parse()).ok();
        let value =
            Value::parse_integer(word).map(Value::Integer).or_else(|| real().map(Value::Real));
        numbers[found.min(2)] =
            value.ok_or_else(|| format!("{} is not a number", crate::text::quoted(word)))?;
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
    let sizes = sizes.map(Value::real);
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
    let (stored, note, numbers) = if banner.is_sparse {
        let entries =
            sparse(&mut lines, &banner, [rows, columns], require_within_limit(listed as u128)?)?;
        let (stored, note) = type_of_entries(&entries, banner.are_integers);
        (stored, note, Numbers::Sparse(entries))
    } else {
        require_within_limit(rows as u128 * columns as u128)?;
        let values = dense(&mut lines, &banner, [rows, columns])?;
        (values.stored(), values.note(), Numbers::Dense(values))
    };
    if !matches!(lines.numbers(0), Ok(None)) {
        return Err(lines.error("there are more entries than the line of sizes says"));
    }
    let layout = Layout { notes: Vec::from_iter(note), ..Layout::default() };
    Ok(Contents { shape: vec![rows, columns], stored, numbers, layout })
}

/// A sparse matrix's entries are held as `f64`s. A note says if its integers are too large for that.
fn type_of_entries(entries: &[Entry], are_integers: bool) -> (Stored, Option<String>) {
    let values = entries.iter().map(|entry| entry.value as i128);
    let (least, most) = (values.clone().fold(0, i128::min), values.fold(0, i128::max));
    match Stored::holding(least, most) {
        _ if !are_integers => (Stored::Float(64), None),
        Some(stored) if -(1 << 53) < least && most < 1 << 53 => (stored, None),
        _ => (
            Stored::Float(64),
            Some("a sparse file's integers beyond 2^53 are rounded to f64".into()),
        ),
    }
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
        let [row, column, value] = numbers.ok_or_else(|| cut_short(found))?.map(Value::real);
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
) -> Parsed<List> {
    // A symmetric matrix lists its lower triangle, and a skew-symmetric one leaves out the diagonal.
    let is_skew = banner.mirror.is_some_and(|sign| sign < 0.0);
    let first_row = |column: usize| banner.mirror.map_or(0, |_| column + usize::from(is_skew));
    let (mut listed, mut column_starts) = (List::default(), Vec::new());
    for column in (0..columns).take_while(|_| rows > 0) {
        grow(&mut column_starts)?;
        column_starts.push(listed.len() as u32);
        for _ in first_row(column)..rows {
            let [value, ..] = lines.numbers(1)?.ok_or_else(|| cut_short(listed.len()))?;
            listed.push(if banner.are_integers { value } else { Value::Real(value.real()) })?;
        }
    }
    let get = |row: usize, column: usize| {
        listed.get(column_starts[column] as usize + row - first_row(column))
    };
    let mut values = listed.successor();
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        values.push(match () {
            _ if row >= first_row(column) => get(row, column),
            _ if row == column => Value::Integer(0),
            _ => match get(column, row) {
                Value::Integer(integer) if is_skew => Value::Integer(-integer),
                Value::Real(real) if is_skew => Value::Real(-real),
                value => value,
            },
        })?;
    }
    Ok(values)
}

pub fn write<T: Number>(file: &mut dyn Write, columns: usize, values: &[T]) -> io::Result<()> {
    let field = if T::IS_FLOAT { "real" } else { "integer" };
    writeln!(
        file,
        "%%MatrixMarket matrix array {field} general\n{} {columns}",
        values.len() / columns
    )?;
    let mut by_column = (0..columns).flat_map(|column| values[column..].iter().step_by(columns));
    by_column.try_for_each(|value| writeln!(file, "{value:?}"))
}
