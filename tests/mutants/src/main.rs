//! Runs the mutant that `MUTANT` names as the sample that it was made from, or lists them all.
#![allow(clippy::duplicate_mod)]

use std::{env, process::ExitCode};

type Main = fn() -> ExitCode;

include!(concat!(env!("OUT_DIR"), "/mutants.rs"));

fn main() -> ExitCode {
    let chosen = MUTANTS.iter().find(|(name, _)| env::var("MUTANT").is_ok_and(|it| it == *name));
    if let Some((_, sample)) = chosen {
        return sample();
    }
    MUTANTS.iter().for_each(|(name, _)| println!("{name}"));
    ExitCode::SUCCESS
}
