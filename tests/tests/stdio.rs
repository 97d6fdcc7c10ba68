//! Output that cannot be written ends a program with one line and exit code 1, and never with a panic.

use std::{io, path::Path, process::Command};
use tests::{Ended, Machine, built, manifests_with, xtask};

const FULL: &str = "error: cannot write to stdout: No space left on device (os error 28)\n";
const CLOSED: &str = "error: cannot write to stdout: Bad file descriptor (os error 9)\n";

/// Runs a command from a shell script, in which it is `"$@"`.
fn in_shell(command: &Command, script: &str) -> Ended {
    let (machine, mut shell) = (Machine::bare(), Command::new("sh"));
    shell.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    Ended::of(machine.prepare(&mut shell))
}

fn redirected(line: &str, redirection: &str) -> Ended {
    in_shell(&Machine::bare().command(line), &format!(r#"exec "$@" {redirection}"#))
}

#[test]
fn every_sample_reports_a_full_stdout_or_stderr() {
    let waived = manifests_with("waived-at-once");
    for sample in built("linux/release") {
        let ended = redirected(&format!("{sample} --quick --device=cpu"), ">/dev/full").exits(1);
        // One that is waived before it prints has first said why.
        let may_explain = waived.contains(&format!("name = \"{sample}\""));
        let before = ended.stderr.strip_suffix(FULL);
        assert!(before.is_some_and(|it| it.is_empty() || may_explain), "{sample}: {ended:?}");
        // With no GPU and no `--device`, a sample has a note for stderr.
        redirected(&format!("{sample} --quick"), "2>/dev/full")
            .exits(1)
            .prints("error: cannot write to stderr: No space left")
            .prints("Result = FAIL");
    }
}

#[test]
fn nothing_that_is_printed_is_lost_in_silence() {
    for line in [
        "vectorAdd --device=cpu --json",
        "vectorAdd --help",
        "vectorAdd --version",
        "simplePrintf --device=cpu",
        "run-all --help",
        "compare --help",
        "examples/misbehaving --how=print-in-thread",
        "examples/misbehaving --how=print-in-callback",
        "examples/misbehaving --how=print-in-destructor",
    ] {
        assert_eq!(redirected(line, ">/dev/full").exits(1).stderr, FULL, "{line}");
        assert_eq!(redirected(line, ">&-").exits(1).stderr, CLOSED, "{line}");
        redirected(line, ">/dev/full 2>&1").exits(1);
        redirected(line, ">&- 2>&-").exits(1);
    }
}

#[test]
fn a_full_stderr_loses_neither_the_report_nor_the_error() {
    let run = |line| redirected(line, "2>/dev/full");
    for (line, message) in [
        ("vectorAdd --json", "cannot write to stderr: No space left"),
        ("vectorAdd --json --nonsense", "unknown flag"),
    ] {
        let report = run(line).exits(1).json();
        assert_eq!(report["result"], "FAIL");
        assert!(report["error"].as_str().unwrap().contains(message), "{report}");
    }
    run("vectorAdd --nonsense").exits(1).prints("unknown flag");
    run("run-all --nonsense").exits(1);
    run("vectorAdd --device=cpu").exits(0); // it has nothing to say there
    redirected("vectorAdd", "2>&-").exits(0); // the usual way to ask for silence
}

#[test]
fn a_limit_on_the_size_of_files_is_a_full_disk() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = format!(r#"ulimit -f 0; exec "$@" >'{}'"#, file.path().display());
    in_shell(&Machine::bare().command("vectorAdd --device=cpu"), &script)
        .exits(1)
        .complains("cannot write to stdout: File too large");
}

#[test]
fn a_closed_pipe_ends_a_program_quietly() {
    for (line, code) in [
        ("vectorAdd --device=cpu", None),
        ("vectorAdd --device=cpu --json", None),
        ("run-all --help", Some(1)),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let ended = Ended::of(Machine::bare().command(line).stdout(writer));
        assert_eq!((ended.code, &*ended.stderr), (code, ""), "{line}");
    }
}

#[test]
fn xtask_reports_a_full_stdout() {
    for task in ["list", "doctor", "--help"] {
        in_shell(xtask().arg(task), r#"exec "$@" >/dev/full"#).exits(1).complains("No space left");
    }
}

#[test]
fn a_real_panic_still_shows_as_one() {
    let ended = Machine::bare().run("examples/misbehaving --how=panic");
    ended.exits(101).complains("panicked at tests/examples/misbehaving.rs");
}
