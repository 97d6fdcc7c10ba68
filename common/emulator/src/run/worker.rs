//! One core's share of a grid.
//!
//! A worker normally holds one cluster, so memory does not grow with the grid. If that is only
//! polling memory, it may be waiting for one that has not started: the worker then sets it aside and
//! takes another, up to as many as a GPU would hold at once.

use super::{
    Grid,
    block::{Block, Pause},
    cluster::Cluster,
};
use crate::{Counts, Kernel, Launch};
use std::{collections::VecDeque, sync::atomic::Ordering::Relaxed};

#[derive(Default)]
pub struct Worker {
    /// The cluster that it was running when its time slice ended.
    interrupted: Option<Cluster>,
    polling: VecDeque<Cluster>,
    /// One that has finished, for its storage.
    spare: Option<Cluster>,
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
        self.interrupted.iter().chain(&self.polling).flat_map(|cluster| &cluster.blocks)
    }

    pub fn is_idle(&self) -> bool {
        self.blocks().next().is_none()
    }

    pub fn is_polling(&self) -> bool {
        !self.polling.is_empty() || self.interrupted.as_ref().is_some_and(Cluster::is_polling)
    }

    /// Runs clusters until there are no more, or the time slice ends.
    pub fn work(&mut self, grid: &Grid) {
        let first_faulty = || grid.shared.first_faulty.load(Relaxed);
        while let Some(mut cluster) = self.next_cluster(grid) {
            let pause = cluster.run(grid, &mut self.counts);
            self.executed += cluster.take_executed();
            match pause {
                Ok(Pause::Interrupted) if cluster.number() < first_faulty() => {
                    self.interrupted = Some(cluster);
                    return;
                }
                Ok(Pause::Polling) if first_faulty() == u64::MAX => {
                    self.polling.push_back(cluster);
                    std::thread::yield_now();
                }
                // After a fault, what a block polls for may never come.
                ended => {
                    grid.shared.resident.fetch_sub(grid.cluster_blocks(), Relaxed);
                    match ended {
                        Ok(_) => self.spare = Some(cluster),
                        Err(fault) => grid.shared.report(cluster.number(), fault),
                    }
                }
            }
            if grid.is_out_of_time() {
                return;
            }
        }
    }

    fn next_cluster(&mut self, grid: &Grid) -> Option<Cluster> {
        self.interrupted
            .take()
            .or_else(|| self.new_cluster(grid))
            .or_else(|| self.polling.pop_front())
    }

    fn new_cluster(&mut self, grid: &Grid) -> Option<Cluster> {
        let blocks = grid.cluster_blocks();
        let room = |resident: u32| Some(resident + blocks).filter(|&it| it <= grid.shared.capacity);
        grid.shared.resident.fetch_update(Relaxed, Relaxed, room).ok()?;
        let number = grid.shared.next_block.fetch_add(blocks.into(), Relaxed);
        if number >= grid.blocks().min(grid.shared.first_faulty.load(Relaxed)) {
            grid.shared.resident.fetch_sub(blocks, Relaxed);
            return None;
        }
        Some(self.spare.take().unwrap_or_else(|| Cluster::new(grid)).start(grid, number))
    }
}
