//! Runs a grid: each worker thread takes the next block or cluster, and runs it a warp at a time.

mod access;
mod barrier;
mod block;
mod bulk;
mod calls;
mod children;
mod cluster;
mod collectives;
mod copies;
mod interrupt;
mod lanes;
mod mbarriers;
mod observe;
mod printf;
mod running;
mod sanitize;
mod spans;
mod special;
mod system;
mod undefined;
mod warp;
mod warpgroup;
mod whereabouts;
mod words;
mod worker;

pub use access::{Access, Scope};
pub use barrier::COUNT as BARRIERS;
pub use bulk::{Extent, Far};
pub use children::Request;
pub use lanes::{Lane, Lanes, by_address, each_lane, per_lane};
pub use running::{Progress, Running};
pub use special::Special;
pub use warpgroup::Tile;

use crate::{Kernel, Launch};
use running::Shared;
use std::time::Instant;

/// What all the blocks of a launch share, during one time slice.
pub struct Grid<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    shared: &'a Shared,
    slice_end: Instant,
}

impl Grid<'_> {
    fn blocks(&self) -> u64 {
        self.launch.grid.into_iter().map(u64::from).product()
    }

    fn threads(&self) -> u32 {
        self.launch.block.iter().product()
    }

    fn cluster(&self) -> [u32; 3] {
        self.kernel.cluster(self.launch)
    }

    fn cluster_blocks(&self) -> u32 {
        self.cluster().iter().product()
    }

    /// The x, y and z of a block, when they are numbered cluster by cluster.
    fn block_index(&self, number: u64) -> [u32; 3] {
        let (cluster, blocks) = (self.cluster(), u64::from(self.cluster_blocks()));
        if blocks == 1 {
            return coordinates(number, self.launch.grid);
        }
        let outer = coordinates(
            number / blocks,
            [0, 1, 2].map(|axis| self.launch.grid[axis] / cluster[axis]),
        );
        let inner = coordinates(number % blocks, cluster);
        [0, 1, 2].map(|axis| outer[axis] * cluster[axis] + inner[axis])
    }

    /// The lanes of the warp that starts at this thread of a block.
    fn lanes_from(&self, first: u32) -> u32 {
        u32::MAX >> 32u32.saturating_sub(self.threads() - first)
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.slice_end
    }
}

/// The x, y and z of the element with this number in a block or grid of that size.
pub fn coordinates(number: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}
