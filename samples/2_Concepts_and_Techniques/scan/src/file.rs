//! A user's numbers. Sums of words that wrap are right for signed numbers too, until they overflow.

use arrays::{Input, Word};
use sdk::Error;

/// A file of floats will do if they are whole.
pub fn read(file: Input) -> sdk::Result<(Word, Vec<u32>)> {
    let stored = if Word::of(&file) == Word::Unsigned { Word::Unsigned } else { Word::Signed };
    let words = stored.read(file)?;
    let value = |&word: &u32| {
        if stored == Word::Signed { word.cast_signed().into() } else { i64::from(word) }
    };
    let (mut sum, mut least, mut most) = (0, 0, 0);
    for (count, word) in (1u64..).zip(&words[..words.len() - 1]) {
        sum += value(word);
        (least, most) = (sum.min(least), sum.max(most));
        if least < i32::MIN.into()
            || most > if least < 0 { i32::MAX.into() } else { u32::MAX.into() }
        {
            return Err(Error::new(format!(
                "--input: the first {count} numbers add up to {sum}, which overflows 32 bits"
            )));
        }
    }
    Ok((if most > i32::MAX.into() { Word::Unsigned } else { stored }, words))
}
