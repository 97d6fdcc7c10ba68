//! Runs rustc, and says what to do about the failures that are particular to the GPU.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

/// Gives cargo an error as rustc would. After plain text it would add the whole command line.
pub fn report(message: &str) {
    let rendered = format!("error: {message}\n\n");
    let diagnostic = json!({
        "$message_type": "diagnostic", "level": "error", "message": message, "rendered": rendered,
        "code": null, "spans": [], "children": [],
    });
    eprintln!("{diagnostic}");
}

/// How a run of rustc ended, and what it has to say.
pub struct Outcome {
    name: String,
    code: Option<i32>,
    /// Errors and warnings, a line of JSON each.
    messages: Vec<String>,
    /// All else, such as a panic.
    text: String,
}

/// Compiles the crate `name`.
pub fn compile(rustc: &mut Command, name: &str) -> Result<Outcome> {
    let mut child = rustc.stderr(Stdio::piped()).spawn().context("cannot run rustc")?;
    let (mut messages, mut text) = (Vec::new(), String::new());
    for line in BufReader::new(child.stderr.take().context("no stderr")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.starts_with(r#"{"$message_type":"artifact""#) {
            eprintln!("{line}"); // cargo is waiting for it, to start the next crate
        } else if !line.starts_with('{') || line.contains(r#""level":"error: internal compiler"#) {
            text.extend([&line, "\n"]);
        } else {
            messages.push(line);
        }
    }
    Ok(Outcome { name: name.into(), code: child.wait()?.code(), messages, text })
}

impl Outcome {
    pub fn lacks_a_float_method(&self) -> bool {
        let is_about_a_float = |line: &str| ["f32`", "f64`"].iter().any(|it| line.contains(it));
        self.messages.iter().any(|it| it.contains(r#""code":"E0599""#) && is_about_a_float(it))
    }

    /// Passes the messages on to cargo. True if the crate compiled.
    pub fn report(self) -> Result<bool> {
        let mut has_cycle = false;
        for line in &self.messages {
            eprintln!("{line}");
            has_cycle |= line.contains(r#""message":"static initializer forms a cycle"#);
            // Without its prelude, every use of `Option` would be one more error.
            ensure!(
                !line.contains(r#""message":"can't find crate for `std`""#),
                "`{}` uses `std`, which a GPU lacks\n\
                 help: use `core` and `alloc`; for a dependency, try `default-features = false`",
                self.name
            );
        }
        ensure!(
            !has_cycle,
            "statics cannot point to each other on the GPU\n\
             help: keep them in an array, and link them by index"
        );
        ensure!(matches!(self.code, Some(0 | 1)), explain_crash(&self.text, &self.name));
        eprint!("{}", self.text);
        Ok(self.code == Some(0))
    }
}

fn explain_crash(report: &str, name: &str) -> String {
    // rustc lists what it was doing, as in "#0 [fn_abi_of_instance] computing call ABI of `f`".
    let doing = report.lines().find_map(|line| Some(line.strip_prefix("#0 ")?.split_once("] ")?.1));
    let doing = doing.map_or(format!("compiling `{name}`"), String::from);
    if report.contains("no larger than 16 bytes") {
        return format!(
            "an `extern \"C\"` function cannot take or return a value that is aligned to more than 16 \
             bytes, while {doing}\nhelp: pass a reference, or make it a plain Rust function"
        );
    }
    let mut from_panic = report.lines().skip_while(|line| !line.contains("panicked at"));
    let reason = from_panic.nth(1).or(report.lines().find(|line| !line.is_empty()));
    format!(
        "rustc failed while {doing} for the GPU: {}\n\
         help: unless it ran out of memory, that is a fault of the compiler; please report it",
        reason.unwrap_or("it was killed")
    )
}
