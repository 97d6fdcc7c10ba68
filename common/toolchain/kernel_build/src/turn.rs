//! Takes turns at the one folder in which all kernels are built.

use anyhow::Result;
use jobserver::Client;
use std::{
    fs::{self, File},
    path::Path,
    sync::OnceLock,
};

/// A script keeps its turn until it ends. One with several kernel crates would otherwise queue again for each,
/// and all that depends on it would be built last.
static TURN: OnceLock<File> = OnceLock::new();

/// Runs `build` once no other script is building in `folder`. A script that has to wait lends its job
/// slot to the outer cargo, which would otherwise leave a core idle.
pub fn take<T>(folder: &Path, jobs: Option<Client>, build: impl FnOnce() -> T) -> Result<T> {
    if TURN.get().is_some() {
        return Ok(build());
    }
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("turn.lock"))?;
    let lent = jobs.filter(|jobs| lock.try_lock().is_err() && jobs.release_raw().is_ok());
    // Without locks, the inner cargo's own is all that there is to wait for.
    let _ = lock.lock();
    TURN.get_or_init(|| lock);
    let built = build();
    lent.map_or(Ok(()), |jobs| jobs.acquire_raw())?;
    Ok(built)
}
