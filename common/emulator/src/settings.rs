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
    /// A number for each device. Those with the same one can access each other's memory.
    pub peer_groups: [u8; 16],
}

impl Settings {
    /// Whether one device can be given access to another's memory.
    pub fn are_peers(&self, device: u32, other: u32) -> bool {
        let group = |device: u32| self.peer_groups.get(device as usize).copied().unwrap_or(0);
        device != other && !self.card.is_integrated() && group(device) == group(other)
    }
}
