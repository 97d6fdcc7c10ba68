//! A user's numbers. Sums of words that wrap are right for signed numbers too, until they overflow.

use arrays::{Input, Word};
use sdk::Error;

pub fn read(file: Input) -> sdk::Result<(Word, Vec<u32>)> {
    // A file of floats will do if they are whole.
    let (word, name, range) = match Word::of(&file) {
        Word::Unsigned => (Word::Unsigned, "u32", 0..=i64::from(u32::MAX)),
        Word::Signed | Word::Float => (Word::Signed, "i32", i32::MIN.into()..=i32::MAX.into()),
    };
    let (words, mut sum) = (word.read(file)?, 0);
    for (count, &value) in (1u64..).zip(&words[..words.len() - 1]) {
        sum += if word == Word::Signed { value.cast_signed().into() } else { i64::from(value) };
        if !range.contains(&sum) {
            return Err(Error::new(format!(
                "--input: the first {count} numbers add up to {sum}, which {name} cannot hold"
            )));
        }
    }
    Ok((word, words))
}
