//! The cards that the emulator can be.

use crate::limits;
use std::{fmt, str::FromStr};

const KIB: u32 = 1024;

/// What differs from one GPU to another. What all have in common is in [`limits`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Card {
    /// Its compute capability, as in a PTX target: 75 for 7.5.
    pub target: u32,
    /// Threads on a multiprocessor at once.
    pub multiprocessor_threads: u32,
    /// Blocks on a multiprocessor at once.
    pub multiprocessor_blocks: u32,
    /// The shared memory of a multiprocessor.
    pub multiprocessor_shared_bytes: u32,
    /// The size of its global memory. The host provides it only as it is touched.
    pub memory_bytes: u64,
    /// How many multiprocessors it has, if not one for each core.
    pub fixed_multiprocessors: Option<u32>,
}

/// The target, and a multiprocessor's threads, blocks and KiB of shared memory.
const CARDS: [[u32; 4]; 7] = [
    [75, 1024, 16, 64],
    [80, 2048, 32, 164],
    [86, 1536, 16, 100],
    [87, 1536, 16, 164],
    [89, 1536, 24, 100],
    [90, 2048, 32, 228],
    [120, 1536, 24, 100],
];

impl Card {
    fn all() -> impl Iterator<Item = Self> {
        CARDS.into_iter().map(|[target, threads, blocks, shared]| Self {
            target,
            multiprocessor_threads: threads,
            multiprocessor_blocks: blocks,
            multiprocessor_shared_bytes: shared * KIB,
            memory_bytes: limits::MEMORY_BYTES,
            fixed_multiprocessors: None,
        })
    }

    /// How many multiprocessors it has.
    pub fn multiprocessors(&self) -> u32 {
        self.fixed_multiprocessors.unwrap_or_else(limits::multiprocessors)
    }

    /// The shared memory that the driver keeps in each block for itself.
    pub fn reserved_shared_bytes(&self) -> u32 {
        if self.target < 80 { 0 } else { KIB }
    }

    /// The most shared memory that a kernel can ask for.
    pub fn shared_bytes_opt_in(&self) -> u32 {
        self.multiprocessor_shared_bytes - self.reserved_shared_bytes()
    }

    /// Whether it shares the host's memory, as a Jetson does.
    pub fn is_integrated(&self) -> bool {
        self.target == 87
    }
}

impl Default for Card {
    fn default() -> Self {
        Self::all().find(|card| card.target == 80).expect("it is in the table")
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.target)
    }
}

impl FromStr for Card {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::all().find(|card| name.trim().eq_ignore_ascii_case(&card.to_string()));
        found.ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|card| card.to_string()).collect();
            format!("expected one of {}", names.join(", "))
        })
    }
}
