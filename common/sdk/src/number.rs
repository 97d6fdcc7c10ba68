//! Reads the numbers in flags. What could mean two things is refused, with the way to write each.

use std::{fmt::Display, ops::RangeInclusive};

/// A clap `value_parser` for a whole number in `range`, written as `1000000`, `1_000_000` or `1e6`.
/// `1.000` and `1,000` are refused: each is a thousand in some countries and one in others.
pub fn count<T>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> Result<T, String> + Clone + Send + Sync + 'static
where
    T: TryFrom<u128> + PartialOrd + Display + Clone + Send + Sync + 'static,
{
    move |text| {
        let mut kept = None;
        let mut keep = |number: u128| {
            kept = T::try_from(number).ok().filter(|number| range.contains(number));
            kept.is_some()
        };
        read_count(text, [range.start(), range.end()], &mut keep)?;
        Ok(kept.expect("it has been kept"))
    }
}

/// Not generic, so that it is compiled once and not in every sample.
fn read_count(
    text: &str,
    [least, most]: [&dyn Display; 2],
    keep: &mut dyn FnMut(u128) -> bool,
) -> Result<(), String> {
    let text = text.trim().replace('_', "");
    refuse_thousands(&text, '.')?;
    refuse_thousands(&text, ',')?;
    if whole_number(&text).is_some_and(keep) {
        return Ok(());
    }
    let how = if text.parse::<f64>().is_ok() { "" } else { ", as in 1000, 1_000 or 1e3" };
    Err(format!("expected a whole number from {least} to {most}{how}"))
}

/// A clap `value_parser` for a number in `range`, written as `0.05`, `5e-2` or `1_000.5`.
pub fn real(
    range: RangeInclusive<f64>,
) -> impl Fn(&str) -> Result<f64, String> + Clone + Send + Sync + 'static {
    move |text| read_real(text, &range)
}

fn read_real(text: &str, range: &RangeInclusive<f64>) -> Result<f64, String> {
    let text = text.trim().replace('_', "");
    refuse_thousands(&text, ',')?;
    let number = text.parse().ok();
    number.filter(|number| range.contains(number)).ok_or_else(|| {
        let how = if number.is_some() { "" } else { ", as in 1500, 0.25 or 2.5e-3" };
        format!("expected a number from {:?} to {:?}{how}", range.start(), range.end())
    })
}

/// A clap `value_parser` for the threads of a block: a power of two from 32 to 1024.
pub fn block_size(text: &str) -> Result<u32, &'static str> {
    let size = count(32..=1024u32)(text).ok();
    size.filter(|size| size.is_power_of_two()).ok_or("expected a power of two from 32 to 1024")
}

/// Fails if `mark` stands where a thousands separator would, as in `12,345,678`.
fn refuse_thousands(text: &str, mark: char) -> Result<(), String> {
    let has_digits = |group: &str, len: RangeInclusive<usize>| {
        len.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    let Some((head, tail)) = text.split_once(mark) else { return Ok(()) };
    let is_grouped = has_digits(head.trim_start_matches(['+', '-', '0']), 1..=3)
        && tail.split(mark).all(|group| has_digits(group, 3..=3));
    if !is_grouped {
        return Ok(());
    }
    let joined = text.replace(mark, "");
    Err(match format!("{head}.{tail}").parse::<f64>() {
        Ok(decimal) => format!("ambiguous: write {joined} or {decimal}"),
        Err(_) => format!("`{mark}` is ambiguous in a number: write {joined}"),
    })
}

/// Exact, which a detour through `f64` would not be.
fn whole_number(text: &str) -> Option<u128> {
    text.parse::<f64>().ok()?; // for the syntax
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(10u128.checked_pow(zeros)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact() {
        let parse = count(1..=u64::MAX);
        for (value, texts) in [
            (1, &["1", "+1", "1.", "1.0", "1.00", "001"][..]),
            (1000, &["1_000", "1e3", "1.000e3", "1000.000", "1e+03", "1000\r"]),
            (1_500_000, &["1.5e6", "1.500E6", "15_00_000"]),
            (u64::MAX, &["18446744073709551615", "1.8446744073709551615e19"]),
        ] {
            texts.iter().for_each(|text| assert_eq!(parse(text), Ok(value), "{text}"));
        }
    }

    #[test]
    fn a_refused_count_says_what_to_write() {
        let refusal = |text| count(1..=10u64.pow(12))(text).unwrap_err();
        for (text, message) in [
            ("100.000", "ambiguous: write 100000 or 100"),
            ("+1.000", "ambiguous: write +1000 or 1"),
            ("1,000", "ambiguous: write 1000 or 1"),
            ("2.500", "ambiguous: write 2500 or 2.5"),
            ("1.000.000", "`.` is ambiguous in a number: write 1000000"),
            ("1,000,000", "`,` is ambiguous in a number: write 1000000"),
        ] {
            assert_eq!(refusal(text), message);
        }
        for text in ["0", "-1", "1.5", "0.500", "1e13", "1e-1", "1e99999999999", "NaN"] {
            assert_eq!(refusal(text), "expected a whole number from 1 to 1000000000000", "{text}");
        }
        for text in ["", "e", "12x", "4k", "2^20", "1 000", "1'000", "1,00,000", ".+5e2", "5%"] {
            assert!(refusal(text).ends_with("as in 1000, 1_000 or 1e3"), "{text}");
        }
    }

    #[test]
    fn a_real_has_a_decimal_point_and_no_comma() {
        let parse = real(-1e6..=1e6);
        for (text, value) in
            [(".05", 0.05), ("5e-2", 0.05), ("-1.571", -1.571), ("1_000.5", 1000.5)]
        {
            assert_eq!(parse(text), Ok(value));
        }
        assert_eq!(parse("-1,500").unwrap_err(), "ambiguous: write -1500 or -1.5");
        for text in ["nan", "inf", "1e999", "2e6"] {
            assert_eq!(parse(text).unwrap_err(), "expected a number from -1000000.0 to 1000000.0");
        }
        for text in ["", "0,05", "0,050", "1,000.5", "1k", "1/3"] {
            assert!(parse(text).unwrap_err().ends_with("as in 1500, 0.25 or 2.5e-3"), "{text}");
        }
    }
}
