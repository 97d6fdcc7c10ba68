//! Starts the host's threads, also under a limit on the address space.

use crate::{Error, Result};
use diagnosis::memory::Limit;

/// Starts rayon's global thread pool, which would panic if it failed to start on its first use. Call it
/// before any parallel iterator. It does nothing if the pool is running.
pub fn start_threads() -> Result {
    let error = rayon::ThreadPoolBuilder::new().build_global().err();
    // An error with no source says that the pool has been started before.
    match error.as_ref().and_then(std::error::Error::source) {
        Some(why) => Err(Error::new(format!(
            "cannot start the host's threads: {why}. \
             Ask for fewer with RAYON_NUM_THREADS, or raise `ulimit -v` or `ulimit -u`."
        ))),
        None => Ok(()),
    }
}

/// glibc reserves 64 MiB of addresses for each thread's heap, so the threads of a large machine would
/// use up an address-space limit. Under one, this has them share a heap.
pub fn save_addresses() {
    #[cfg(target_env = "gnu")]
    if diagnosis::memory::free().iter().any(|&(limit, _)| limit == Limit::AddressSpace) {
        // SAFETY: it only changes a setting.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
