//! A user's sample that prints in awkward places, or panics, for `tests/stdio.rs`.

use std::{process::ExitCode, thread};

/// Misbehaves in one way.
#[derive(clap::Parser)]
struct Args {
    #[arg(long, value_enum)]
    how: How,
}

#[derive(Clone, clap::ValueEnum)]
enum How {
    Panic,
    PrintInThread,
    PrintInCallback,
    PrintInDestructor,
}

struct Talkative;

impl Drop for Talkative {
    fn drop(&mut self) {
        println!("dropped");
    }
}

/// A panic cannot unwind out of this, as it cannot out of a stream's callback.
extern "C" fn callback() {
    println!("called back");
}

fn main() -> ExitCode {
    sdk::run(|Args { how }, _| {
        match how {
            How::Panic => panic!("on purpose"),
            How::PrintInThread => thread::spawn(|| println!("in a thread")).join().unwrap(),
            How::PrintInCallback => callback(),
            How::PrintInDestructor => drop([Talkative, Talkative]),
        }
        Ok(())
    })
}
