//! Ends a rank that has waited too long for the others. The launcher then ends the job.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

const TICK: Duration = Duration::from_millis(100);

/// When a wait began, how long it may take, and the last words if it takes longer.
type Alarm = (Instant, Duration, String);

pub struct Watchdog(Arc<Mutex<Option<Alarm>>>);

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let alarm = Arc::new(Mutex::new(None::<Alarm>));
        let watched = Arc::downgrade(&alarm);
        thread::Builder::new().spawn(move || {
            while let Some(alarm) = watched.upgrade() {
                if let Some((began, limit, message)) =
                    &*alarm.lock().unwrap_or_else(PoisonError::into_inner)
                    && began.elapsed() > *limit
                {
                    let _ = io::stderr().write_all(format!("error: {message}\n").as_bytes());
                    // SAFETY: it only ends the process. Exit handlers would wait for the call that is stuck.
                    unsafe { libc::_exit(1) }
                }
                thread::sleep(TICK);
            }
        })?;
        Ok(Self(alarm))
    }

    /// Makes a blocking `call`. If that outlasts the `limit`, the process ends with `message`.
    pub fn watch<T>(&self, limit: Duration, message: String, call: impl FnOnce() -> T) -> T {
        let set = |alarm| *self.0.lock().unwrap_or_else(PoisonError::into_inner) = alarm;
        set(Some((Instant::now(), limit, message)));
        let result = call();
        set(None);
        result
    }
}
