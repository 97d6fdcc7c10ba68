//! Starts the host's threads, on which the emulator runs.

use crate::{Error, Result};
use std::{hint::black_box, io, thread};

/// What must be left for the threads that have started, which abort if they cannot allocate. glibc maps
/// a block of over 32 MiB afresh each time, so only such a one shows that addresses are left.
const HEADROOM: usize = 33 << 20;

/// Starts rayon's global thread pool, which would panic if it failed to start on its first use. Call it
/// before any parallel iterator. It does nothing if the pool is running.
pub fn start_threads() -> Result {
    let error = rayon::ThreadPoolBuilder::new().spawn_handler(spawn).build_global().err();
    // An error with no source says that the pool has been started before.
    match error.as_ref().and_then(std::error::Error::source) {
        Some(why) => Err(Error::new(format!(
            "cannot start the host's threads: {why}. \
             Ask for fewer with RAYON_NUM_THREADS, or raise `ulimit -v` or `ulimit -u`."
        ))),
        None => Ok(()),
    }
}

fn spawn(worker: rayon::ThreadBuilder) -> io::Result<()> {
    black_box(&mut Vec::<u8>::new()).try_reserve_exact(HEADROOM)?;
    thread::Builder::new().spawn(|| worker.run()).map(drop)
}
