//! NumPy's `.npy` files.

use crate::{
    Number, Parsed, Stored, Value,
    input::{Contents, Numbers},
    require_within_limit,
};
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder, half::f16};
use std::{
    fs::File,
    io::{self, BufReader, Chain, Cursor, Read, Write},
};

const BAND: usize = 16;
const STRUCTURED: &str =
    "it is a structured array: save one field, or use `structured_to_unstructured`";
const CUT_SHORT: &str = "it is cut short";

type Reader = BufReader<Chain<Cursor<Vec<u8>>, File>>;

/// A file whose header has been read.
pub struct Npy {
    file: Box<NpyFile<Reader>>,
    stored: Stored,
    is_boolean: bool,
}

impl Npy {
    /// `head` is what has been read of the file, and `bytes` its whole size if that is known.
    pub fn open(head: Vec<u8>, rest: File, bytes: Option<u64>) -> Parsed<Contents> {
        // The header's parser takes time that is exponential in its depth, and a plain array's has no list.
        let text = head.iter().skip(10).take_while(|&&it| it != b'\n');
        if text.filter(|it| b"[({".contains(it)).count() > 4 {
            return Err(STRUCTURED.into());
        }
        let mut head = Cursor::new(head);
        let header = npyz::NpyHeader::from_reader(&mut head).map_err(|why| match why.kind() {
            io::ErrorKind::UnexpectedEof => CUT_SHORT.into(),
            _ => format!(
                "its .npy header is damaged: {}",
                why.to_string().lines().next().unwrap_or("")
            ),
        })?;
        let DType::Plain(element) = header.dtype() else {
            return Err(STRUCTURED.into());
        };
        let bits = 8 * element.size_field().min(64) as u32;
        let stored =
            match (element.type_char(), bits) {
                (TypeChar::Int, 8 | 16 | 32 | 64) => Stored::Signed(bits),
                (TypeChar::Uint | TypeChar::Bool, 8 | 16 | 32 | 64) => Stored::Unsigned(bits),
                (TypeChar::Float, 16 | 32 | 64) => Stored::Float(bits),
                _ => return Err(format!(
                    "its type is {element}, and not an integer or a real number of up to 64 bits: convert it, as with .astype(\"float32\")"
                )
                .into()),
            };
        let count =
            header.shape().iter().fold(1, |count: u128, &side| count.saturating_mul(side.into()));
        let needed = require_within_limit(count)? as u64 * u64::from(bits / 8);
        if bytes.is_some_and(|bytes| bytes < head.position() + needed) {
            return Err(CUT_SHORT.into());
        }
        let shape = header.shape().iter().map(|&side| side as usize).collect();
        let file =
            NpyFile::with_header(header, BufReader::with_capacity(1 << 16, head.chain(rest)));
        let npy =
            Self { file: file.into(), stored, is_boolean: element.type_char() == TypeChar::Bool };
        Ok(Contents { shape, stored, numbers: Numbers::Npy(npy), layout: Default::default() })
    }

    pub fn for_each(self, take: &mut dyn FnMut(usize, Value) -> Parsed<()>) -> Parsed<()> {
        match self.stored {
            _ if self.is_boolean => self.each::<bool>(|it| u8::from(it).value(), take),
            Stored::Signed(8) => self.each::<i8>(Number::value, take),
            Stored::Signed(16) => self.each::<i16>(Number::value, take),
            Stored::Signed(32) => self.each::<i32>(Number::value, take),
            Stored::Signed(_) => self.each::<i64>(Number::value, take),
            Stored::Unsigned(8) => self.each::<u8>(Number::value, take),
            Stored::Unsigned(16) => self.each::<u16>(Number::value, take),
            Stored::Unsigned(32) => self.each::<u32>(Number::value, take),
            Stored::Unsigned(_) => self.each::<u64>(Number::value, take),
            Stored::Float(16) => self.each::<f16>(|it| Value::Real(it.into()), take),
            Stored::Float(32) => self.each::<f32>(Number::value, take),
            Stored::Float(_) => self.each::<f64>(Number::value, take),
        }
    }

    fn each<T: Deserialize + Copy>(
        self,
        widen: impl Fn(T) -> Value,
        take: &mut dyn FnMut(usize, Value) -> Parsed<()>,
    ) -> Parsed<()> {
        let (shape, order) = (self.file.shape().to_vec(), self.file.order());
        let mut values = self.file.data::<T>()?.map(|value| {
            value.map_err(|why| match why.kind() {
                io::ErrorKind::UnexpectedEof => CUT_SHORT.into(),
                _ => why.to_string(),
            })
        });
        let (Order::Fortran, &[rows, _, ..]) = (order, &shape[..]) else {
            return values.enumerate().try_for_each(|(at, value)| take(at, widen(value?)));
        };
        // A band of columns at a time, so that each visit to a row fills a cache line of it.
        let (rows, len) = (rows as usize, shape.iter().product::<u64>() as usize);
        let mut band = Vec::new();
        for first in (0..len).step_by(BAND * rows) {
            band.clear();
            values
                .by_ref()
                .take(BAND * rows)
                .try_for_each(|value| value.map(|it| band.push(it)))?;
            let starts = Vec::from_iter(
                (first..first + band.len()).step_by(rows).map(|at| from_fortran(at, &shape)),
            );
            for (row, offset) in (0..len).step_by(len / rows).enumerate() {
                let values = band[row..].iter().step_by(rows);
                starts
                    .iter()
                    .zip(values)
                    .try_for_each(|(start, &value)| take(start + offset, widen(value)))?;
            }
        }
        Ok(())
    }
}

/// In Fortran's order the first axis changes fastest.
fn from_fortran(mut at: usize, shape: &[u64]) -> usize {
    shape.iter().map(|&side| side as usize).fold(0, |index, side| {
        let coordinate = at % side;
        at /= side;
        index * side + coordinate
    })
}

pub fn write<T: Number>(file: &mut dyn Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&side| side as u64).collect();
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()
}
