//! The numbers of a text file, which has no type until its last number has been read.

use crate::{Parsed, Stored, Value, grow};

/// Integers stay exact for as long as one 64-bit type holds them all. After that they are `f64`s.
#[derive(Default)]
pub struct List {
    /// The bits of each number, in the type that [`List::stored`] gives, widened to 64.
    words: Vec<u64>,
    are_floats: bool,
    /// Of the integers and 0.
    least: i128,
    most: i128,
    has_rounded: bool,
}

impl List {
    /// An empty one, for the same numbers in another order.
    pub fn successor(&self) -> Self {
        Self { words: Vec::new(), ..*self }
    }

    pub fn push(&mut self, value: Value) -> Parsed<()> {
        grow(&mut self.words)?;
        if !self.are_floats {
            if let Value::Integer(integer) = value {
                let (least, most) = (self.least.min(integer), self.most.max(integer));
                if Stored::holding(least, most).is_some() {
                    (self.least, self.most) = (least, most);
                    self.words.push(integer as u64);
                    return Ok(());
                }
            }
            for at in 0..self.len() {
                self.words[at] = self.float_bits(self.get(at));
            }
            self.are_floats = true;
        }
        let bits = self.float_bits(value);
        self.words.push(bits);
        Ok(())
    }

    fn float_bits(&mut self, value: Value) -> u64 {
        self.has_rounded |=
            matches!(value, Value::Integer(_)) && value != Value::Real(value.real());
        value.real().to_bits()
    }

    pub fn get(&self, at: usize) -> Value {
        match self.words[at] {
            word if self.are_floats => Value::Real(f64::from_bits(word)),
            word if self.least < 0 => Value::Integer(word.cast_signed().into()),
            word => Value::Integer(word.into()),
        }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn stored(&self) -> Stored {
        let of_integers = Stored::holding(self.least, self.most).filter(|_| !self.are_floats);
        of_integers.unwrap_or(Stored::Float(64))
    }

    /// What the user should know, if an integer has lost digits.
    pub fn note(&self) -> Option<String> {
        let why =
            "integers beyond 2^53 are rounded to f64, since no integer type holds all its numbers";
        self.has_rounded.then(|| why.into())
    }
}
