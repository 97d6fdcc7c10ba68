//! The flags that all samples have, and the SDK's many ways to spell a flag.

use crate::{Error, Result, choice::Choice};
use clap::{Arg, Command};
use std::{
    env,
    ffi::{OsStr, OsString},
    fmt::Display,
    ops::RangeInclusive,
    os::unix::ffi::OsStrExt,
    path::Path,
};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Options of every sample", about = None, long_about = None)]
pub(crate) struct Common {
    /// An index, `gpu` (the fastest) or `cpu` (the emulator) [default: $CUDA_SAMPLES_DEVICE, else automatic]
    #[arg(long)]
    pub device: Option<Choice>,

    /// Solve a small problem and time it briefly
    #[arg(long)]
    pub quick: bool,

    /// Run on the emulator, and also look for races and for reads of uninitialised memory
    #[arg(long)]
    pub sanitize: bool,

    /// The seed of the random input
    #[arg(long, default_value_t = 1234, value_parser = count(0..=u64::MAX))]
    pub seed: u64,

    /// Print one JSON object in place of the text
    #[arg(long)]
    pub json: bool,
}

/// The name that the program was started under, which differs for each link to it.
pub fn program_name() -> String {
    let path = env::args_os().next().unwrap_or_default();
    Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A clap `value_parser` for a whole number in `range`, written as `1000000`, `1_000_000` or `1e6`.
pub fn count<T>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> std::result::Result<T, String> + Clone + Send + Sync + 'static
where
    T: TryFrom<u128> + PartialOrd + Display + Clone + Send + Sync + 'static,
{
    move |text| {
        let number = whole_number(text).and_then(|number| T::try_from(number).ok());
        let (least, most) = (range.start(), range.end());
        (number.filter(|number| range.contains(number)))
            .ok_or_else(|| format!("expected a whole number from {least} to {most}"))
    }
}

/// A clap `value_parser` for a number in `range`.
pub fn real(
    range: RangeInclusive<f64>,
) -> impl Fn(&str) -> std::result::Result<f64, String> + Clone + Send + Sync + 'static {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("expected a number from {:?} to {:?}", range.start(), range.end())
        })
    }
}

/// A clap `value_parser` for the threads of a block: a power of two from 32 to 1024.
pub fn block_size(text: &str) -> std::result::Result<u32, &'static str> {
    let size = count(32..=1024u32)(text).ok();
    size.filter(|size| size.is_power_of_two()).ok_or("expected a power of two from 32 to 1024")
}

fn whole_number(text: &str) -> Option<u128> {
    let text = text.replace('_', "");
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(10u128.checked_pow(zeros)?)
}

/// Splits `-name=value` into the name and the value.
fn split(word: &OsStr) -> (String, Option<&OsStr>) {
    let mut halves = word.as_bytes().splitn(2, |&byte| byte == b'=');
    let name = String::from_utf8_lossy(halves.next().unwrap_or_default());
    (name.trim_start_matches('-').to_owned(), halves.next().map(OsStr::from_bytes))
}

/// Whether `--json` is given, which must be known even if the other flags are wrong.
pub(crate) fn wants_json(words: &[OsString]) -> bool {
    words.iter().any(|word| split(word).0.eq_ignore_ascii_case("json"))
}

/// Rewrites each flag as `--name` or `--name=value`. The SDK takes any number of dashes, none
/// included, and any letter case.
pub(crate) fn respell(command: &Command, words: &[OsString]) -> Result<Vec<OsString>> {
    let mut words = words.iter().map(OsString::as_os_str);
    let mut respelled = Vec::new();
    while let Some(word) = words.next() {
        let (name, value) = split(word);
        let flag = find(command, &name).ok_or_else(|| unknown(command, word, &name))?;
        let mut spelling = OsString::from(format!("--{}", flag.get_long().unwrap_or_default()));
        let next = || flag.get_action().takes_values().then(|| words.next()).flatten();
        if let Some(value) = value.or_else(next) {
            spelling.extend(["=".as_ref(), value]);
        }
        respelled.push(spelling);
    }
    Ok(respelled)
}

fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let name = if name == "?" { "help" } else { name };
    let by_long = |flag: &&Arg| {
        let mut names =
            flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default());
        names.any(|known| known.eq_ignore_ascii_case(name))
    };
    let by_letter = |flag: &&Arg| flag.get_short().is_some_and(|letter| name.chars().eq([letter]));
    command.get_arguments().find(by_long).or_else(|| command.get_arguments().find(by_letter))
}

fn unknown(command: &Command, word: &OsStr, name: &str) -> Error {
    let likeness = |known: &str| strsim::jaro_winkler(&known.to_lowercase(), &name.to_lowercase());
    let nearest = (command.get_arguments().filter_map(Arg::get_long))
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|nearest| likeness(nearest) > 0.6);
    let hint = nearest.map_or("--help lists them".into(), |flag| format!("did you mean --{flag}?"));
    Error::new(format!("unknown flag {word:?}; {hint}"))
}

/// clap's message on one line, without its advice on usage.
pub(crate) fn one_line(error: &clap::Error) -> Error {
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(message.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{ArgAction, Args};

    fn respelled(line: &str) -> std::result::Result<String, String> {
        let own =
            [Arg::new("wA").long("wA"), Arg::new("n").long("n"), Arg::new("file").long("file")];
        let csv = Arg::new("csv").long("csv").action(ArgAction::SetTrue);
        let mut command = Common::augment_args(Command::new("test").args(own).arg(csv));
        command.build();
        let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
        let words = respell(&command, &words).map_err(|error| error.to_string())?;
        Ok(words.join(OsStr::new(" ")).into_string().unwrap())
    }

    #[test]
    fn every_spelling_of_the_sdk_is_read() {
        for line in ["-wA=64", "--wa 64", "WA=64", "---Wa=64", "-wA 64"] {
            assert_eq!(respelled(line).unwrap(), "--wA=64", "{line}");
        }
        assert_eq!(respelled("n=1024 csv -? -h").unwrap(), "--n=1024 --csv --help --help");
        assert_eq!(respelled("-n -5").unwrap(), "--n=-5");
    }

    #[test]
    fn values_are_left_as_they_are() {
        assert_eq!(respelled("-FILE=--A=B.Png -file CSV").unwrap(), "--file=--A=B.Png --file=CSV");
    }

    #[test]
    fn an_unknown_flag_gets_the_nearest() {
        assert!(respelled("--devcie=0").unwrap_err().ends_with("did you mean --device?"));
        assert!(respelled("-wC=3").unwrap_err().ends_with("did you mean --wA?"));
        assert!(respelled("--zzz").unwrap_err().ends_with("--help lists them"));
    }

    #[test]
    fn counts_are_exact_or_refused() {
        let parse = count(1..=10u64.pow(12));
        for (text, value) in [("1", 1), ("1e12", 10u64.pow(12)), ("2.5E3", 2500), ("1_000", 1000)] {
            assert_eq!(parse(text), Ok(value));
        }
        for text in ["0", "-1", "", "1.5", "1e13", "1e-1", "12x", "e", "1e99999999999", "NaN"] {
            assert_eq!(parse(text).unwrap_err(), "expected a whole number from 1 to 1000000000000");
        }
    }
}
