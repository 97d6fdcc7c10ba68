//! Runs rustc, and says what to do about the failures that are particular to the GPU.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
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
    /// Whether cargo has been told that the crate's metadata is ready.
    pub is_announced: bool,
}

/// Compiles the crate `name`.
pub fn compile(rustc: &mut Command, name: &str) -> Result<Outcome> {
    let mut child = rustc.stderr(Stdio::piped()).spawn().context("cannot run rustc")?;
    let (mut messages, mut text, mut is_announced) = (Vec::new(), String::new(), false);
    for line in BufReader::new(child.stderr.take().context("no stderr")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.starts_with(r#"{"$message_type":"artifact""#) {
            eprintln!("{line}"); // cargo is waiting for it, to start the next crate
            is_announced |= line.contains(r#""emit":"metadata""#);
        } else if !line.starts_with('{') || line.contains(r#""level":"error: internal compiler"#) {
            text.extend([&line, "\n"]);
        } else {
            messages.push(line);
        }
    }
    Ok(Outcome { name: name.into(), code: child.wait()?.code(), messages, text, is_announced })
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    /// Passes the messages on to cargo. True if the crate compiled.
    pub fn report(self, has_cuda_std: bool) -> Result<bool> {
        let name = &self.name;
        // Without `std`'s prelude, every use of `Option` would be one more error.
        let lacks_prelude = |line: &String| line.contains("can't find crate for `std`");
        let count = self.messages.iter().position(lacks_prelude).map_or(usize::MAX, |at| at + 1);
        self.messages.iter().take(count).for_each(|line| eprintln!("{line}"));

        let says = |parts: &[&str]| {
            self.messages.iter().any(|line| parts.iter().all(|part| line.contains(part)))
        };
        ensure!(
            count == usize::MAX && !says(&["unlinked crate `std`"]),
            "`{name}` uses `std`, which a GPU lacks\n\
             help: use `core` and `alloc`; for a dependency, try `default-features = false` on the \
             one that brings it in, which `cargo tree --invert` names"
        );
        ensure!(
            !says(&["static initializer forms a cycle"]),
            "statics cannot point to each other on the GPU\n\
             help: keep them in an array, and link them by index"
        );
        ensure!(
            has_cuda_std || !["f32`", "f64`"].iter().any(|it| says(&[r#""code":"E0599""#, it])),
            "`{name}` calls a method that floats lack here\n\
             help: on the GPU, `sqrt`, `exp` and the rest come with `cuda_std`: make it a dependency"
        );
        ensure!(matches!(self.code, Some(0 | 1)), explain_crash(&self.text, name));
        eprint!("{}", self.text);
        Ok(self.is_success())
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
    // An internal compiler error says why in a line of JSON, and then panics with no message.
    let stated = report.lines().find_map(|line| serde_json::from_str::<Value>(line).ok());
    let reason = (stated.as_ref().and_then(|it| it["message"].as_str()))
        .or_else(|| from_panic.nth(1))
        .or_else(|| report.lines().find(|line| !line.is_empty()));
    format!(
        "rustc failed while {doing} for the GPU: {}\n\
         help: unless it ran out of memory, that is a fault of the compiler; please report it",
        reason.unwrap_or("it was killed")
    )
}
