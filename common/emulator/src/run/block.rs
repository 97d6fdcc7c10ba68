//! One block: its warps take turns, and meet at barriers.

use super::{Grid, barrier, coordinates, sanitize::Sanitizer, warp::Warp};
use crate::{
    Counts, Fault,
    allocation::Allocation,
    code::{DYNAMIC_SEGMENT, Segments},
};
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// A block looks at the clock after this many jumps back, calls and barriers.
const STRIDE: u32 = 256;

/// What a block's warps share.
pub struct Common {
    pub number: u64,
    pub index: [u32; 3],
    /// The shared memory, in words so that it is aligned.
    pub shared: Vec<u64>,
    pub segments: Segments,
    pub sanitizer: Option<Sanitizer>,
    /// Its worker's, while it runs.
    pub counts: Vec<Counts>,
    /// Whether it is sanitized or profiled.
    pub is_observed: bool,
    /// The allocations used lately. Holding them keeps their bytes valid.
    pub recent: Vec<Arc<Allocation>>,
    /// For each barrier, the warps that have arrived without waiting.
    pub arrivals: [u32; barrier::COUNT],
    pub executed: u64,
    /// What is left of the stride.
    pub countdown: u32,
}

impl Common {
    pub fn lend_counts(&mut self, counts: Vec<Counts>) {
        self.is_observed = self.sanitizer.is_some() || !counts.is_empty();
        self.counts = counts;
    }

    /// Whether the time slice has ended, or a fault has made the block pointless.
    pub fn must_stop(&mut self, grid: &Grid) -> bool {
        if self.countdown > 0 {
            return false;
        }
        self.countdown = STRIDE;
        grid.is_out_of_time() || grid.shared.first_faulty.load(Relaxed) < self.number
    }
}

pub struct Block {
    pub common: Common,
    pub warps: Vec<Warp>,
    /// The warp whose turn it is.
    turn: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Finished,
    /// It can go on at any time, and will do the same as if it had not stopped.
    Interrupted,
    /// Its threads are polling memory, or are waiting for threads that are.
    Polling,
}

impl Block {
    /// The storage for one of the grid's blocks. It is used again for block after block.
    pub fn new(grid: &Grid) -> Self {
        let entry = grid.kernel.entry();
        let dynamic = entry
            .segments
            .iter()
            .flatten()
            .map(|place| place.end.next_multiple_of(16))
            .max()
            .unwrap_or(0);
        let (mut segments, bytes) = (entry.segments.clone(), dynamic + grid.launch.shared_bytes);
        segments[DYNAMIC_SEGMENT] = Some(dynamic..bytes);
        let common = Common {
            number: 0,
            index: [0; 3],
            shared: vec![u64::MAX; bytes.div_ceil(8) as usize], // NaNs, so that a stray read shows
            segments,
            sanitizer: None,
            counts: Vec::new(),
            is_observed: false,
            recent: Vec::new(),
            arrivals: [0; barrier::COUNT],
            executed: 0,
            countdown: STRIDE,
        };
        Self { common, warps: (0..grid.threads()).step_by(32).map(Warp::new).collect(), turn: 0 }
    }

    pub fn start(mut self, grid: &Grid, number: u64) -> Self {
        let common = &mut self.common;
        (common.number, common.index) = (number, coordinates(number, grid.launch.grid));
        self.turn = 0;
        common.arrivals = [0; barrier::COUNT];
        common.sanitizer =
            Sanitizer::start(common.sanitizer.take(), grid, number, 8 * common.shared.len());
        self.warps.iter_mut().for_each(|warp| warp.start(grid));
        self
    }

    pub fn number(&self) -> u64 {
        self.common.number
    }

    pub fn take_executed(&mut self) -> u64 {
        std::mem::take(&mut self.common.executed)
    }

    pub fn is_polling(&self) -> bool {
        self.warps.iter().any(Warp::is_polling)
    }

    pub fn run(&mut self, grid: &Grid) -> Result<Pause, Box<Fault>> {
        loop {
            while let Some(warp) = self.warps.get_mut(self.turn) {
                if !warp.run(grid, &mut self.common)? {
                    return Ok(Pause::Interrupted);
                }
                self.turn += 1;
            }
            self.turn = 0;
            if self.warps.iter().all(Warp::has_exited) {
                return Ok(Pause::Finished);
            }
            let has_released = barrier::release(&mut self.warps, grid, &mut self.common)?;
            if self.is_polling() {
                return Ok(Pause::Polling);
            }
            if !has_released {
                return Err(barrier::deadlock(&self.warps, grid, &self.common));
            }
        }
    }
}
