//! A file that has been opened, and the conversion of its numbers.

use crate::{
    Number, Parsed, Spelling, Stored, Value, list::List, market, npy::Npy, require_within_limit,
    sparse::Entry, text,
};
use encoding_rs_io::DecodeReaderBytesBuilder;
use sdk::{Error, Result};
use std::{
    fmt::Display,
    fs::File,
    io::{Cursor, Read},
    path::{Path, PathBuf},
};

/// What is read first, to tell the format and a table's dialect.
const HEAD_BYTES: u64 = 1 << 18;
/// It grows up to this, to have a few whole rows of a wide table.
const MAX_HEAD_BYTES: usize = 1 << 24;

/// An array in a file. Its shape and its type are known, and its numbers are yet to be converted.
pub struct Input {
    origin: Origin,
    pub(crate) contents: Contents,
    /// The only column that is wanted.
    column: Option<usize>,
}

/// Names a file, and places in it, for messages.
#[derive(Clone)]
pub(crate) struct Origin {
    flag: &'static str,
    path: PathBuf,
    /// Rows, each with its line. The rows in between are on the lines in between.
    lines: Vec<(usize, u64)>,
}

pub(crate) struct Contents {
    pub shape: Vec<usize>,
    pub stored: Stored,
    pub numbers: Numbers,
    pub layout: text::Layout,
}

pub(crate) enum Numbers {
    Npy(Npy),
    /// Row by row.
    Dense(List),
    Sparse(Vec<Entry>),
}

impl Origin {
    pub fn error(&self, why: impl Display) -> Error {
        Error::new(format!("{}: cannot use {:?}: {why}", self.flag, self.path))
    }

    pub fn row(&self, row: usize) -> String {
        match self.lines[..self.lines.partition_point(|&(first, _)| first <= row)].last() {
            Some(&(first, line)) => format!("line {}", line + (row - first) as u64),
            None => format!("row {}", row + 1),
        }
    }
}

/// The format goes by the content, and a pipe will do.
fn parse(path: &Path, spelling: Spelling, wanted: text::Wanted) -> Parsed<Contents> {
    let mut file = File::open(path)?;
    let (metadata, mut head) = (file.metadata()?, Vec::new());
    (&mut file).take(HEAD_BYTES).read_to_end(&mut head)?;
    match head[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
            return Npy::open(head, file, metadata.is_file().then_some(metadata.len()));
        }
        [b'P', b'K', 3, 4, ..] => {
            return Err(
                "it is a zip archive, as .npz and .xlsx are: save one array as .npy or CSV".into(),
            );
        }
        [0x1f, 0x8b, ..] => return Err("it is compressed: gunzip it first".into()),
        _ => {}
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut rest = decoder.utf8_passthru(true).strip_bom(true).build(Cursor::new(head).chain(file));
    let (mut head, mut is_partial) = (Vec::new(), true);
    while is_partial
        && head.len() < MAX_HEAD_BYTES
        && head.iter().filter(|&&it| it == b'\n').nth(4).is_none()
    {
        is_partial = rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)? as u64 == HEAD_BYTES;
    }
    if head.contains(&0) {
        return Err("it is neither .npy nor text".into());
    }
    match head
        .trim_ascii_start()
        .get(..14)
        .is_some_and(|it| it.eq_ignore_ascii_case(b"%%MatrixMarket"))
    {
        true => market::parse(head.chain(rest)),
        false => text::parse(&head, is_partial, rest, spelling, wanted),
    }
}

fn by_real<T>(round: impl Fn(f64) -> (T, f64)) -> impl Fn(Value) -> (T, Value) {
    move |value| {
        let (rounded, back) = round(value.real());
        (rounded, Value::Real(back))
    }
}

impl Input {
    /// Opens the file that `flag` names.
    pub fn open(flag: &'static str, path: &Path, spelling: Spelling) -> Result<Self> {
        Self::open_columns(flag, path, spelling, None)
    }

    /// Opens a file as one list of numbers: all of them row by row, or a `column` by its name or number.
    pub fn open_list(
        flag: &'static str,
        path: &Path,
        spelling: Spelling,
        column: Option<&str>,
    ) -> Result<Self> {
        let number = column.and_then(|it| it.parse::<usize>().ok());
        let is_named =
            |name: &String| column.is_some_and(|it| name.to_lowercase() == it.to_lowercase());
        // A name goes before a number.
        let is_wanted = |text::Column { index, names, .. }: text::Column| {
            names.get(index).is_some_and(is_named)
                || number == Some(index + 1) && !names.iter().any(is_named)
        };
        let mut input = Self::open_columns(flag, path, spelling, column.and(Some(&is_wanted)))?;
        let (Contents { layout, .. }, width) = (&input.contents, input.width());
        if layout.may_have_decimal_commas {
            return Err(input.error(text::DECIMAL_OR_NOT));
        }
        match column {
            None if layout.names.len() > 1 && input.len() > width => {
                let names = text::quoted_list(&layout.names);
                return Err(input.error(format!("it is a table, so choose a --column of: {names}")));
            }
            Some(column) if layout.is_selected && width > 1 => {
                return Err(input.error(format!("it has {width} columns named {column:?}")));
            }
            Some(column) if !layout.is_selected => {
                let index = (0..width).find(|&index| number == Some(index + 1));
                let missing = || {
                    input.error(format!(
                        "it has no column {column:?}: they are numbered from 1 to {width}"
                    ))
                };
                input.column = Some(index.ok_or_else(missing)?);
            }
            _ => {}
        }
        input.require_dense().map(|()| input)
    }

    pub(crate) fn open_columns(
        flag: &'static str,
        path: &Path,
        spelling: Spelling,
        wanted: text::Wanted,
    ) -> Result<Self> {
        let mut origin = Origin { flag, path: path.into(), lines: Vec::new() };
        let mut contents = parse(path, spelling, wanted).map_err(|why| origin.error(why))?;
        if contents.shape.contains(&0) {
            return Err(origin.error("it has no numbers"));
        }
        origin.lines = std::mem::take(&mut contents.layout.lines);
        contents.layout.notes.iter().for_each(|note| eprintln!("note: {flag}: {note}"));
        Ok(Self { origin, contents, column: None })
    }

    /// An error that names the flag and the file.
    pub fn error(&self, why: impl Display) -> Error {
        self.origin.error(why)
    }

    pub(crate) fn origin(&self) -> Origin {
        self.origin.clone()
    }

    /// The type of its numbers.
    pub fn stored(&self) -> Stored {
        self.contents.stored
    }

    /// How many numbers it has: at least one.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.contents.shape.iter().product::<usize>() / self.column.map_or(1, |_| self.width())
    }

    fn width(&self) -> usize {
        self.contents.shape.iter().skip(1).next_back().copied().unwrap_or(1)
    }

    /// Whether it has one axis, which text never has.
    pub fn is_vector(&self) -> bool {
        self.contents.shape.len() == 1
    }

    /// Its rows and columns, to be read as a dense matrix. A vector is one column.
    pub fn matrix(&self) -> Result<[usize; 2]> {
        self.require_dense().and_then(|()| self.sides())
    }

    /// Its rows and columns, however many elements that makes.
    pub fn sides(&self) -> Result<[usize; 2]> {
        match self.contents.shape.len() {
            ..=2 => Ok([self.len() / self.width(), self.width()]),
            axes => Err(self.error(format!("it has {axes} axes, and a matrix has two"))),
        }
    }

    /// The length of each axis, of which there is at least one. A single column is a vector, but in `.npy`.
    pub fn axes(&self) -> Result<Vec<usize>> {
        self.require_dense()?;
        let Contents { shape, numbers, .. } = &self.contents;
        let is_text_list = self.width() == 1 && !matches!(numbers, Numbers::Npy(_));
        let is_vector = shape.is_empty() || self.column.is_some() || is_text_list;
        Ok(if is_vector { vec![self.len()] } else { shape.clone() })
    }

    fn require_dense(&self) -> Result {
        let len = self.contents.shape.iter().map(|&side| side as u128).product();
        require_within_limit(len).map(drop).map_err(|why| self.error(why))
    }

    /// Its numbers, row by row. A float is rounded, and an integer must be exact.
    pub fn read<T: Number>(self) -> Result<Vec<T>> {
        self.convert(&T::TYPE.to_string(), !T::IS_FLOAT, None, |value| {
            let cast = T::cast(value);
            (cast, cast.value())
        })
    }

    /// [`Input::read`] for a type of another `name`. `round` gives a value of it, and that as an `f64`.
    pub fn read_with<T: Copy>(
        self,
        name: &str,
        must_be_exact: bool,
        round: impl Fn(f64) -> (T, f64),
    ) -> Result<Vec<T>> {
        self.convert(name, must_be_exact, None, by_real(round))
    }

    /// [`Input::read_with`], which rounds, for numbers within `largest` of 0. Any other is refused, NaN too.
    pub fn read_within<T: Copy>(
        self,
        name: &str,
        largest: f64,
        round: impl Fn(f64) -> (T, f64),
    ) -> Result<Vec<T>> {
        self.convert(name, false, Some(largest), by_real(round))
    }

    fn convert<T: Copy>(
        self,
        name: &str,
        must_be_exact: bool,
        largest: Option<f64>,
        round: impl Fn(Value) -> (T, Value),
    ) -> Result<Vec<T>> {
        self.require_dense()?;
        let (len, width, summary) = (self.len(), self.width(), self.summary());
        let Self { origin, contents, column } = self;
        let (mut values, mut is_rounded) = (vec![round(Value::Integer(0)).0; len], false);
        let mut underflows = 0;
        let stored = contents.numbers.for_each(width, &mut |at, value| {
            let index = match column {
                Some(column) if at % width != column => return Ok(()),
                Some(_) => at / width,
                None => at,
            };
            let (rounded, back) = round(value);
            let place = || match (origin.row(at / width), width) {
                (row, ..=1) => row.to_string(),
                (row, _) => format!("{row}, column {}", at % width + 1),
            };
            if let Some(largest) = largest.filter(|&it| !(-it..=it).contains(&value.real())) {
                return Err(format!("{}: {value} is not within {largest:e} of 0", place()).into());
            }
            if back != value && (must_be_exact || !value.real().is_nan()) {
                if must_be_exact || !back.real().is_finite() {
                    return Err(format!("{}: {name} cannot hold {value}", place()).into());
                }
                is_rounded = true;
                underflows += usize::from(back.real() == 0.0);
            }
            if let (Value::Real(real), Value::Integer(_)) = (value, back)
                && real.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64
            {
                let why = "has been a float, so it may have lost digits: write all the file's numbers as integers";
                return Err(format!("{}: {value} {why}", place()).into());
            }
            values[index] = rounded;
            Ok(())
        });
        stored.map_err(|why| origin.error(why))?;
        if underflows > 0 {
            let flag = origin.flag;
            eprintln!(
                "note: {flag}: {underflows} of its {len} numbers are too small for {name}, and became 0"
            );
        }
        println!(
            "{summary}{}",
            if is_rounded { format!(", rounded to {name}") } else { "".into() }
        );
        Ok(values)
    }

    /// Says how the file was understood.
    pub(crate) fn summary(&self) -> String {
        let Contents { shape, stored, layout, .. } = &self.contents;
        let shape = match (self.column, &shape[..]) {
            (None, [_, ..]) => Vec::from_iter(shape.iter().map(usize::to_string)).join(" x "),
            _ => self.len().to_string(),
        };
        format!("Read {}: {shape} of {stored}{}", self.origin.path.display(), layout.skipped)
    }
}

impl Numbers {
    /// Gives each number, or each entry of a sparse matrix, with its index row by row.
    pub fn for_each(
        self,
        width: usize,
        take: &mut dyn FnMut(usize, Value) -> Parsed<()>,
    ) -> Parsed<()> {
        match self {
            Self::Npy(npy) => npy.for_each(take),
            Self::Dense(list) => (0..list.len()).try_for_each(|at| take(at, list.get(at))),
            Self::Sparse(entries) => {
                entries.into_iter().try_for_each(|Entry { row, column, value }| {
                    take(row as usize * width + column as usize, Value::Real(value))
                })
            }
        }
    }
}
