//! One core's share of a grid.
//!
//! A worker normally holds one block, so memory does not grow with the grid. If that block is only
//! polling memory, it may be waiting for one that has not started: the worker then sets it aside and
//! takes another, up to as many as a GPU would hold at once.

use super::{
    Grid,
    block::{Block, Pause},
};
use crate::{Counts, Kernel, Launch};
use std::{collections::VecDeque, mem, sync::atomic::Ordering::Relaxed};

#[derive(Default)]
pub struct Worker {
    /// The block that it was running when its time slice ended.
    interrupted: Option<Block>,
    polling: VecDeque<Block>,
    /// A block that has finished, for its storage.
    spare: Option<Block>,
    /// The instructions of all its threads.
    pub executed: u64,
    /// For each instruction of the module, or none if the launch is not profiled.
    pub counts: Vec<Counts>,
}

impl Worker {
    pub fn new(kernel: &Kernel, launch: &Launch) -> Self {
        let ops = if launch.is_profiled { kernel.program().ops.len() } else { 0 };
        Self { counts: vec![Counts::default(); ops], ..Self::default() }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.interrupted.iter().chain(&self.polling)
    }

    pub fn is_idle(&self) -> bool {
        self.blocks().next().is_none()
    }

    pub fn is_polling(&self) -> bool {
        !self.polling.is_empty() || self.interrupted.as_ref().is_some_and(Block::is_polling)
    }

    /// Runs blocks until there are no more, or the time slice ends.
    pub fn work(&mut self, grid: &Grid) {
        let first_faulty = || grid.shared.first_faulty.load(Relaxed);
        while let Some(mut block) = self.next_block(grid) {
            block.common.lend_counts(mem::take(&mut self.counts));
            let pause = block.run(grid);
            self.counts = mem::take(&mut block.common.counts);
            self.executed += block.take_executed();
            match pause {
                Ok(Pause::Interrupted) if block.number() < first_faulty() => {
                    self.interrupted = Some(block);
                    return;
                }
                Ok(Pause::Polling) if first_faulty() == u64::MAX => {
                    self.polling.push_back(block);
                    std::thread::yield_now();
                }
                // After a fault, what a block polls for may never come.
                ended => {
                    grid.shared.resident.fetch_sub(1, Relaxed);
                    match ended {
                        Ok(_) => self.spare = Some(block),
                        Err(fault) => grid.shared.report(block.number(), fault),
                    }
                }
            }
            if grid.is_out_of_time() {
                return;
            }
        }
    }

    fn next_block(&mut self, grid: &Grid) -> Option<Block> {
        self.interrupted
            .take()
            .or_else(|| self.new_block(grid))
            .or_else(|| self.polling.pop_front())
    }

    fn new_block(&mut self, grid: &Grid) -> Option<Block> {
        let room = |resident: u32| (resident < grid.shared.capacity).then_some(resident + 1);
        grid.shared.resident.fetch_update(Relaxed, Relaxed, room).ok()?;
        let number = grid.shared.next_block.fetch_add(1, Relaxed);
        if number >= grid.blocks().min(grid.shared.first_faulty.load(Relaxed)) {
            grid.shared.resident.fetch_sub(1, Relaxed);
            return None;
        }
        Some(self.spare.take().unwrap_or_else(|| Block::new(grid)).start(grid, number))
    }
}
