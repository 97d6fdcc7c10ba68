//! The kernels of `transpose`, a file for each step of the ladder.
//!
//! Read them in this order: [`naive`], [`coalesced`], [`padded`], [`tuned`]. There is no arithmetic,
//! so each step is about how a warp's 32 accesses lie in memory.
//!
//! Every kernel takes `(input, output, size)`. Both matrices are row-major: the input has that size,
//! and the output the opposite. There is a block of [`THREADS`] threads for each of [`Size::tiles`],
//! with the step's `SIDE`.
#![no_std]

pub mod coalesced;
pub mod naive;
pub mod padded;
pub mod tuned;

use cuda_std::thread;
use cust_core::DeviceCopy;

/// The threads of a block.
pub const THREADS: usize = 256;

/// The size of the input.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Size {
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub columns: usize,
}

impl Size {
    /// How many square tiles cover it. The grid is one-dimensional, because its y stops at 65,535.
    pub fn tiles(self, side: usize) -> usize {
        self.rows.div_ceil(side) * self.columns.div_ceil(side)
    }

    /// The first row and column of this block's tile of the input.
    #[inline(always)]
    fn origin(self, side: usize) -> (usize, usize) {
        let (block, down) = (thread::block_idx_x(), self.rows.div_ceil(side) as u32);
        ((block % down) as usize * side, (block / down) as usize * side)
    }
}

/// The row and column in a tile that a thread takes in one of its iterations. A warp's are along a row.
#[inline(always)]
fn position(side: usize, turn: usize) -> (usize, usize) {
    // The remainder changes nothing, but shows the compiler that the position is inside the tile.
    let tid = thread::thread_idx_x() as usize % THREADS;
    (turn * (THREADS / side) + tid / side, tid % side)
}
