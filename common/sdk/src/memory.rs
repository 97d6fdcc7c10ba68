//! Refuses a problem that is too large before anything is allocated for it.

use crate::{Error, Result};
use std::{fs, path::Path};

pub fn require(flags: &str, place: &str, needed: u128, free: Option<u64>) -> Result {
    match free {
        Some(free) if needed > free.into() => Err(Error::new(format!(
            "{flags}: too large: needs {needed} bytes of {place} memory, and {free} are free"
        ))),
        _ => Ok(()),
    }
}

pub fn device_free() -> Result<usize> {
    Ok(cust::memory::mem_get_info()?.0)
}

/// What the process can allocate without swapping or passing its container's limit.
pub fn host_free() -> Option<u64> {
    let available = field(Path::new("/proc/meminfo"), "MemAvailable:").map(|kib| kib * 1024);
    let group = Path::new("/sys/fs/cgroup");
    // The group's page cache gives way to new allocations, so only anonymous memory counts as used.
    let used = field(&group.join("memory.stat"), "anon ").unwrap_or(0);
    let allowed = field(&group.join("memory.max"), "").map(|limit| limit.saturating_sub(used));
    available.into_iter().chain(allowed).min()
}

/// The number after `label`, on the first line of a file that starts with it.
fn field(file: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
