//! Shows how far long work has got.

use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

/// A percentage on stderr. It appears only on a terminal, once the work has taken half a second,
/// and it is wiped when dropped.
#[derive(Debug)]
pub struct Progress {
    label: &'static str,
    total: u64,
    next_update: Option<Instant>,
    shown: bool,
}

impl Progress {
    /// For work of `total` steps.
    pub fn new(label: &'static str, total: u64) -> Self {
        let first = io::stderr().is_terminal().then(|| Instant::now() + Duration::from_millis(500));
        Self { label, total, next_update: first, shown: false }
    }

    /// Reports that `done` steps are finished.
    pub fn set(&mut self, done: u64) {
        if self.next_update.is_some_and(|due| Instant::now() >= due) {
            eprint!("\r{}: {:.0}%", self.label, 100.0 * done as f64 / self.total as f64);
            self.next_update = Some(Instant::now() + Duration::from_millis(100));
            self.shown = true;
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            eprint!("\r\x1b[K");
        }
    }
}
