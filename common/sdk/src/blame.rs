//! Remembers which flags the user left out, so that no message blames one of them.

use clap::{Arg, ArgMatches, Command, parser::ValueSource};
use std::sync::OnceLock;

static OMITTED: OnceLock<Vec<String>> = OnceLock::new();

pub fn remember(command: &Command, matches: &ArgMatches) {
    let source = |flag: &Arg| matches.value_source(flag.get_id().as_str());
    let omitted = (command.get_arguments())
        .filter(|flag| matches!(source(flag), None | Some(ValueSource::DefaultValue)));
    OMITTED.get_or_init(|| omitted.filter_map(|flag| Some(flag.get_long()?.to_owned())).collect());
}

/// A list such as "--m, --n and --k" without the flags that were left out, unless they all were.
pub fn given_among(flags: &str) -> Option<String> {
    let is_omitted = |flag: &str| {
        let name = flag.strip_prefix("--");
        OMITTED.get().into_iter().flatten().any(|omitted| Some(&**omitted) == name)
    };
    let listed = flags.split(", ").flat_map(|part| part.split(" and "));
    let given: Vec<&str> = listed.filter(|flag| !is_omitted(flag)).collect();
    Some(match given.split_last()? {
        (only, []) => (*only).into(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    })
}
