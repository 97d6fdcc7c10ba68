//! Runs rustc, and says what to do about the failures that are particular to the GPU.

use anyhow::{Context, Result, bail};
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

/// Compiles the crate `name`, and returns rustc's exit code.
pub fn compile(rustc: &mut Command, name: &str) -> Result<i32> {
    let mut child = rustc.stderr(Stdio::piped()).spawn().context("cannot run rustc")?;
    let (mut held, mut needs_std, mut has_cycle) = (String::new(), false, false);
    // Cargo waits for some of the JSON messages, so those pass at once. A panic is plain text.
    for line in BufReader::new(child.stderr.take().context("no stderr")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if !line.starts_with('{') || line.contains(r#""level":"error: internal compiler error""#) {
            held.extend([&line, "\n"]);
        } else if !needs_std {
            // Without its prelude, every use of `Option` would be one more error.
            needs_std = line.contains(r#""message":"can't find crate for `std`""#);
            has_cycle |= line.contains(r#""message":"static initializer forms a cycle"#);
            eprintln!("{line}");
        }
    }
    match child.wait()?.code() {
        Some(1) if needs_std => bail!(
            "`{name}` uses `std`, which a GPU lacks\n\
             help: use `core` and `alloc`; for a dependency, try `default-features = false`"
        ),
        Some(1) if has_cycle => bail!(
            "statics cannot point to each other on the GPU\n\
             help: keep them in an array, and link them by index"
        ),
        Some(code @ (0 | 1)) => {
            eprint!("{held}");
            Ok(code)
        }
        _ => bail!("{}", explain_crash(&held, name)),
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
