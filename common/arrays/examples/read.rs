//! Reads a file as `f32`, and says how long that took and how much memory.

use arrays::Input;
use std::{env, fs, path::PathBuf, time::Instant};

fn main() -> sdk::Result {
    let (path, start) = (PathBuf::from(env::args_os().nth(1).unwrap_or_default()), Instant::now());
    let values: Vec<f32> = Input::open("the argument", &path, Default::default())?.read()?;
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    println!(
        "{} numbers in {:.2?}, with {} at the peak",
        values.len(),
        start.elapsed(),
        peak.trim()
    );
    Ok(())
}
