//! Hands the emulator's counts of timed work from the timer to a ladder's table.

use driver::Counts;
use std::cell::Cell;

thread_local! {
    /// Counting slows the emulator, so it is done only while a table is being filled.
    static TABLES: Cell<u32> = const { Cell::new(0) };
    static LATEST: Cell<Option<Counts>> = const { Cell::new(None) };
}

/// While it lives, the work that this thread times on the emulator is counted.
#[derive(Debug)]
pub struct Tally(());

impl Tally {
    pub fn start() -> Self {
        TABLES.set(TABLES.get() + 1);
        LATEST.set(None);
        Self(())
    }

    /// The counts of the work that was timed last, if it launched a kernel.
    pub fn take(&self) -> Option<Counts> {
        LATEST.take().filter(|counts| counts.instructions > 0)
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        TABLES.set(TABLES.get().saturating_sub(1));
    }
}

pub fn count<T>(work: impl FnOnce() -> T) -> T {
    if TABLES.get() == 0 {
        return work();
    }
    let (outcome, counts) = driver::counted(work);
    LATEST.set(Some(counts));
    outcome
}
