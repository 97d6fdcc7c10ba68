//! The flags that all samples have, and the SDK's many ways to spell a flag.

use crate::{Error, Result, count};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use gpu_runtime::choice::{Choice, Tools};
use std::{
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
    process,
};

/// The SDK's flags for a run without a prompt or a window, which every run here is.
const ALWAYS_ON: [&str; 2] = ["noprompt", "qatest"];

const PROFILE: &str = "emulator-profile";

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Options of every sample", about = None, long_about = None)]
pub(crate) struct Common {
    /// An index, `gpu` (the fastest) or `cpu` (the emulator) [default: $CUDA_SAMPLES_DEVICE, else automatic]
    #[arg(long)]
    pub device: Option<Choice>,

    /// Solve a small problem and time it briefly
    #[arg(long)]
    pub quick: bool,

    /// Run on the emulator, and also look for races, warp mistakes and uninitialised reads. It sees only
    /// the paths that this run takes, and of the host's accesses only those through a `Mapped`
    #[arg(long)]
    pub sanitize: bool,

    #[arg(skip)]
    pub profile: bool,

    /// The seed of the random input
    #[arg(long, default_value_t = 1234, value_parser = count(0..=u64::MAX))]
    pub seed: u64,

    /// Print one JSON object in place of the text
    #[arg(long)]
    pub json: bool,
}

impl Common {
    pub fn tools(&self) -> Tools {
        Tools { sanitize: self.sanitize, profile: self.profile }
    }
}

/// The name that the program was started under, which differs for each link to it.
pub fn program_name() -> String {
    let path = env::args_os().next().unwrap_or_default();
    Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads the sample's own flags and the common ones. `--help` and `--version` end the program.
pub(crate) fn parse(command: Command, words: &[OsString]) -> Result<(ArgMatches, Common)> {
    let version = command.get_version().unwrap_or(env!("CARGO_PKG_VERSION")).to_owned();
    let about = command.get_about().cloned().unwrap_or_default();
    let mut command = Common::augment_args(command).about(about).version(version);
    // A sample that has a `--profile` of its own keeps it.
    let offers_profile = find(&command, "profile").is_none();
    if offers_profile {
        let help =
            "Run on the emulator, and count each line's sectors, bank conflicts and active lanes";
        command =
            command.arg(Arg::new(PROFILE).long("profile").action(ArgAction::SetTrue).help(help));
    }
    command = command.bin_name(program_name()).no_binary_name(true).args_override_self(true);
    command.build();
    let words = respell(&command, words)?;
    let matches = command.try_get_matches_from_mut(words).map_err(refusal)?;
    crate::blame::remember(&command, &matches);
    crate::regression::require_distinct(&command, &matches)?;
    let common = Common::from_arg_matches(&matches).map_err(refusal)?;
    let profile = offers_profile && matches.get_flag(PROFILE);
    Ok((matches, Common { profile, ..common }))
}

/// clap's error as ours, unless it is the help or the version, which ends the program.
pub(crate) fn refusal(error: clap::Error) -> Error {
    if !error.use_stderr() {
        // clap's own printing would ignore a failed write.
        print!("{error}");
        process::exit(0);
    }
    one_line(&error)
}

/// Splits `-name=value` into the name and the value.
fn split(word: &OsStr) -> (String, Option<&OsStr>) {
    let mut halves = word.as_bytes().splitn(2, |&byte| byte == b'=');
    let name = String::from_utf8_lossy(halves.next().unwrap_or_default());
    (name.trim_start_matches('-').to_owned(), halves.next().map(OsStr::from_bytes))
}

/// Whether a flag is among words that cannot be parsed.
pub(crate) fn mentions(words: &[OsString], flag: &str) -> bool {
    words.iter().any(|word| split(word).0.eq_ignore_ascii_case(flag))
}

/// Rewrites each flag as `--name` or `--name=value`. The SDK takes any number of dashes, none
/// included, and any letter case.
fn respell(command: &Command, words: &[OsString]) -> Result<Vec<OsString>> {
    let mut words = words.iter().map(OsString::as_os_str);
    let mut respelled = Vec::new();
    while let Some(word) = words.next() {
        let (name, value) = split(word);
        let flag = match find(command, &name) {
            Some(flag) => flag,
            None if ALWAYS_ON.iter().any(|known| known.eq_ignore_ascii_case(&name)) => continue,
            None => return Err(unknown(command, word, &name)),
        };
        let mut spelling = OsString::from(format!("--{}", flag.get_long().unwrap_or_default()));
        let next = || flag.get_action().takes_values().then(|| words.next()).flatten();
        if let Some(value) = value.or_else(next) {
            spelling.extend(["=".as_ref(), unquoted(flag, value)]);
        }
        respelled.push(spelling);
    }
    Ok(respelled)
}

fn names(flag: &Arg) -> impl Iterator<Item = &str> {
    flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default())
}

fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let name = if name == "?" { "help" } else { name };
    let by_long = |flag: &&Arg| names(flag).any(|known| known.eq_ignore_ascii_case(name));
    let by_letter = |flag: &&Arg| flag.get_short().is_some_and(|letter| name.chars().eq([letter]));
    command.get_arguments().find(by_long).or_else(|| command.get_arguments().find(by_letter))
}

/// The SDK takes a named choice in literal quotes. A file's name may really have them.
fn unquoted<'a>(flag: &Arg, value: &'a OsStr) -> &'a OsStr {
    let has_choices = !flag.get_possible_values().is_empty() || flag.get_id() == "device";
    match value.as_bytes() {
        [b'"', inside @ .., b'"'] if has_choices => OsStr::from_bytes(inside),
        _ => value,
    }
}

fn unknown(command: &Command, word: &OsStr, name: &str) -> Error {
    let hint = match nearest(name, command.get_arguments().flat_map(names)) {
        Some(flag) => format!("did you mean --{flag}?"),
        // The shell has split `--n=1 000`.
        None if name.starts_with(|first: char| first.is_ascii_digit()) => {
            "a number follows its flag and has no spaces, as in --seed=1000".into()
        }
        None => "--help lists them".into(),
    };
    Error::new(format!("unknown flag {word:?}; {hint}"))
}

/// The one of the `known` names that `typed` is a slip for, or the start of, if there is one.
fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    cli::nearest(typed, known, |typed, name| typed.len() >= 3 && name.starts_with(typed))
}

/// clap's message on one line, without its advice on usage.
fn one_line(error: &clap::Error) -> Error {
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(message.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ArgAction;

    fn respelled(line: &str) -> std::result::Result<String, String> {
        let own =
            [Arg::new("wA").long("wA"), Arg::new("n").long("n"), Arg::new("file").long("file")];
        let csv = Arg::new("csv").long("csv").action(ArgAction::SetTrue);
        let precision = Arg::new("precision").long("precision").value_parser(["single", "double"]);
        let mut command =
            Common::augment_args(Command::new("test").args(own).args([csv, precision]));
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
    fn the_sdks_flags_for_unattended_runs_change_nothing() {
        assert_eq!(respelled("-noprompt -n=1 --QAtest").unwrap(), "--n=1");
    }

    #[test]
    fn quotes_are_dropped_only_from_a_named_choice() {
        let line = r#"--precision="double" -device "cpu" --file="a.png" --precision=""#;
        let expected = r#"--precision=double --device=cpu --file="a.png" --precision=""#;
        assert_eq!(respelled(line).unwrap(), expected);
    }

    #[test]
    fn an_unknown_flag_gets_a_suggestion_only_if_it_is_close() {
        for (typed, meant) in
            [("--devcie=0", "device"), ("-wC=3", "wA"), ("-dev=0", "device"), ("-qu_ick", "quick")]
        {
            assert!(
                respelled(typed).unwrap_err().ends_with(&format!("mean --{meant}?")),
                "{typed}"
            );
        }
        for typed in ["--zzz", "-size", "-cpu", "-x", "--", "-numdevices", "-regression"] {
            assert!(respelled(typed).unwrap_err().ends_with("--help lists them"), "{typed}");
        }
        assert!(respelled("--n=1 000").unwrap_err().contains("has no spaces"));
    }
}
