//! What the emulator is, and what it looks for.

use crate::Card;
use std::time::Duration;

/// Fixed for the life of a [`Memory`](crate::Memory).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What each device is.
    pub card: Card,
    /// Whether to look for races and for reads of uninitialised memory.
    pub sanitize: bool,
    /// Whether the driver is to keep a profile of each kernel.
    pub profile: bool,
    /// How long one launch may run.
    pub time_limit: Option<Duration>,
    /// What shuffles the work that nothing orders. Without one, the newest runs first.
    pub seed: Option<u64>,
}
