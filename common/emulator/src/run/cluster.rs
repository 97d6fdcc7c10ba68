//! A cluster: its blocks take turns on one worker. In a launch without clusters, each block is one.
//!
//! All its shared memory is one array, which passes from block to block with the turn.

use super::{
    Grid, Lanes, barrier,
    block::{Block, Pause},
    mbarriers::Mbarrier,
};
use crate::{
    Counts, Fault, FaultKind,
    code::SHARED_SPACING,
    fault::{Step, Trouble},
    sanitizer::Clock,
};
use std::{collections::BTreeMap, mem};

/// A `try_wait` may give up, and does when nothing else can happen. After that many times in a row, it never ends.
const MOST_TIMEOUTS: u32 = 256;

/// What becomes of a wait that cannot end yet.
#[derive(Clone, Copy, Default, PartialEq)]
enum Patience {
    #[default]
    Lasts,
    TimesOut,
    Fails,
}

/// The barriers at which a cluster's threads meet, besides each block's own.
#[derive(Default)]
pub struct Meetings {
    /// By their offsets in the shared memory.
    pub mbarriers: BTreeMap<usize, Mbarrier>,
    /// For the sanitizer: what has been brought to the cluster's barrier, and what it has let through.
    arriving: Clock,
    complete: Clock,
    patience: Patience,
    /// How many rounds of timeouts there have been since a thread last polled, or arrived at an `mbarrier`.
    pub timeouts: u32,
}

impl Meetings {
    /// One that has been initialised.
    pub fn mbarrier(&mut self, offset: usize) -> &mut Mbarrier {
        self.mbarriers.get_mut(&offset).expect("it has been checked")
    }
}

pub struct Cluster {
    pub blocks: Vec<Block>,
    /// The block that has the turn, and the shared memory.
    turn: usize,
    /// Whether any thread has got further in this round.
    has_moved: bool,
}

impl Cluster {
    /// The storage for one of the grid's clusters. It is used again for one after another.
    pub fn new(grid: &Grid) -> Self {
        let blocks = (0..grid.cluster_blocks()).map(|rank| Block::new(grid, rank)).collect();
        Self { blocks, turn: 0, has_moved: false }
    }

    /// As the one that has the blocks from that `number` on.
    pub fn start(mut self, grid: &Grid, number: u64) -> Self {
        self.pass_turn(0);
        self.has_moved = false;
        (number..).zip(&mut self.blocks).for_each(|(number, block)| block.start(grid, number));
        self
    }

    pub fn number(&self) -> u64 {
        self.blocks[0].common.number
    }

    pub fn take_executed(&mut self) -> u64 {
        self.blocks.iter_mut().map(|block| mem::take(&mut block.common.executed)).sum()
    }

    pub fn is_polling(&self) -> bool {
        self.blocks.iter().any(Block::is_polling)
    }

    fn pass_turn(&mut self, next: usize) {
        if let Ok([from, to]) = self.blocks.get_disjoint_mut([self.turn, next]) {
            from.common.pass_to(&mut to.common);
        }
        self.turn = next;
    }

    /// `counts` are the worker's, if the launch is profiled.
    pub fn run(&mut self, grid: &Grid, counts: &mut Vec<Counts>) -> Result<Pause, Box<Fault>> {
        loop {
            let block = &mut self.blocks[self.turn];
            block.common.lend_counts(mem::take(counts));
            let is_through = block.run(grid);
            *counts = mem::take(&mut block.common.counts);
            self.has_moved |= mem::take(&mut block.has_moved);
            if !is_through? {
                return Ok(Pause::Interrupted);
            }
            if self.blocks.iter().all(Block::has_exited) {
                return Ok(Pause::Finished);
            }
            if self.blocks[self.turn].has_exited() {
                let rank = self.turn as u32;
                self.blocks.iter_mut().for_each(|other| other.common.lose(grid, rank));
            }
            self.pass_turn((self.turn + 1) % self.blocks.len());
            if self.turn == 0 && self.end_round(grid)? {
                return Ok(Pause::Polling);
            }
        }
    }

    /// Every block has gone as far as it can. Tells whether the cluster waits for the world outside it.
    fn end_round(&mut self, grid: &Grid) -> Result<bool, Box<Fault>> {
        let has_moved = mem::take(&mut self.has_moved) | self.open_barrier();
        let (is_polling, is_waiting) =
            (self.is_polling(), self.blocks.iter().any(Block::is_waiting));
        let Meetings { patience, timeouts, .. } = &mut self.blocks[0].common.meetings;
        *patience = match *patience {
            _ if is_polling => {
                *timeouts = 0;
                Patience::TimesOut
            }
            _ if has_moved => Patience::Lasts,
            _ if is_waiting && *timeouts < MOST_TIMEOUTS => {
                *timeouts += 1;
                Patience::TimesOut
            }
            Patience::Lasts | Patience::TimesOut if is_waiting => Patience::Fails,
            _ => {
                // Those that wait for the cluster are held up by one that does not.
                let left = self.blocks.iter().filter(|it| !it.has_exited());
                let block = left.min_by_key(|it| it.is_waiting()).expect("a thread is left");
                return Err(barrier::deadlock(&block.warps, grid, &block.common));
            }
        };
        Ok(is_polling)
    }

    /// Opens the cluster's barrier, if every thread that is left has arrived.
    fn open_barrier(&mut self) -> bool {
        let mut warps = self.blocks.iter().flat_map(|it| &it.warps).map(|it| &it.storage.threads);
        if warps.any(|threads| threads.live & !threads.at_cluster_barrier != 0) {
            return false;
        }
        for warp in self.blocks.iter_mut().flat_map(|it| &mut it.warps) {
            let threads = &mut warp.storage.threads;
            threads.past_cluster_barrier = mem::take(&mut threads.at_cluster_barrier);
        }
        let meetings = &mut self.blocks[0].common.meetings;
        meetings.complete.join(&mem::take(&mut meetings.arriving));
        true
    }
}

impl Lanes<'_> {
    /// Whether a `try_wait` is to give up. Each group's does once in a round.
    pub fn is_timed_out(&mut self) -> bool {
        let is_due = self.block.meetings.patience == Patience::TimesOut
            && self.mask & self.threads.timed_out == 0;
        self.threads.timed_out |= if is_due { self.mask } else { 0 };
        is_due
    }

    /// The answer of an attempt that has failed: to try again, or the `fault` if nothing more can happen.
    pub fn keep_waiting(&mut self, fault: impl FnOnce(&mut Self) -> Box<Trouble>) -> Step<bool> {
        if self.block.meetings.patience == Patience::Fails { Err(fault(self)) } else { Ok(false) }
    }

    /// The same place as a shared `address`, in the block of that `rank`.
    pub fn in_block(&self, address: u64, rank: u32, lane: usize) -> Step<u64> {
        let (blocks, variables) =
            (self.grid.cluster_blocks(), self.grid.kernel.program().segments.len() as u64);
        if rank >= blocks {
            let what = format!("an address in block {rank} of a cluster of {blocks}");
            return Err(Trouble::new(FaultKind::IllegalAddress, lane, what));
        }
        let (span, view) =
            (variables * SHARED_SPACING, if rank == self.block.rank { 0 } else { rank + 1 });
        if address >= self.block.segments.len() as u64 * SHARED_SPACING {
            let what =
                format!("the shared address {address:#x}, which is in no block of the cluster");
            return Err(Trouble::new(FaultKind::IllegalAddress, lane, what));
        }
        Ok(address % span + u64::from(view) * span)
    }

    pub fn arrive_in_cluster(&mut self) -> Step {
        if let again @ 1.. =
            self.mask & (self.threads.at_cluster_barrier | self.threads.past_cluster_barrier)
        {
            let what = "a second arrival at the cluster's barrier, with no wait between";
            return Err(Trouble::new(FaultKind::Barrier, again.trailing_zeros() as usize, what));
        }
        self.threads.at_cluster_barrier |= self.mask;
        let released = self.released(self.mask);
        self.block.meetings.arriving.join(&released);
        Ok(())
    }

    pub fn wait_for_cluster(&mut self) -> Step<bool> {
        if self.mask & !self.threads.past_cluster_barrier != 0 {
            // If it never opens, another wait is more likely the cause. With none, this is a plain deadlock.
            return Ok(false);
        }
        self.threads.past_cluster_barrier &= !self.mask;
        let complete = self.block.meetings.complete.clone();
        self.acquire(self.mask, &complete);
        Ok(true)
    }
}
