//! Tiles on Hopper's tensor cores, by persistent blocks with warp specialisation.
//!
//! The *producer* fills a [`ring`] of slabs in shared memory, and the *consumers* multiply them. So the
//! next tile's slabs arrive while the last one's accumulators are written. A slab is 128 bytes of each of
//! the tile's lines, A's and then B's, swizzled as the TMA does it.

mod consumer;
mod gather;
mod join;
mod producer;
mod products;
mod ring;

pub use join::MAX_JOINED;
pub use products::Factor;

use super::{Element, Gemm, Problem, Tile, epilogue::Strip, schedule::Cut};
use crate::Algorithm;
use core::marker::PhantomData;
use cuda_std::thread;
use ring::Ring;
use support::hopper::{
    ROW_BYTES, WARPGROUP, cluster,
    warpgroup::{self, Registers},
};

/// How a block's work is cut up.
pub trait Tiling: Copy {
    /// The rows and columns of a block's tile.
    const SIZE: (usize, usize);
    /// How its consumer warps, which are whole warpgroups, stand. For `wgmma`, each has whole rows.
    const WARPS: (usize, usize);
    /// In the ring.
    const SLABS: usize;
    /// How many blocks share a multiprocessor.
    const BLOCKS: usize;
    /// How many blocks, with tiles one above the other, share the copying of their columns of B.
    const CLUSTER: usize;
    /// Whether the producer's threads copy the operands themselves, in place of the TMA.
    const GATHERS: bool = false;
    /// How many *teams* of such consumers take the block's tiles in turn: 1, or 2 of a warpgroup each.
    const TEAMS: usize = 1;

    /// Whether a launch may make clusters of its own, for a [joined](super::Schedule::is_joined) schedule.
    const JOINS: bool = Self::CLUSTER == 1 && Self::SIZE.0 * Self::SIZE.1 <= 128 * 128;
    /// How many slabs of B a block can [keep](OnHopper::keeps_b).
    const KEPT_SLABS: usize = if Self::CLUSTER == 1 && !Self::GATHERS { Self::SLABS } else { 0 };
    /// The warps of a team, and of all of them.
    const CONSUMERS: usize = Self::WARPS.0 * Self::WARPS.1;
    const ALL_CONSUMERS: usize = Self::TEAMS * Self::CONSUMERS;
    const SLAB_BYTES: usize = (Self::SIZE.0 + Self::SIZE.1) * ROW_BYTES;
}

macro_rules! tilings {
    ($($name:ident: $size:expr, $warps:expr, $slabs:literal, $blocks:literal, $cluster:literal;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Tiling for $name {
            const SIZE: (usize, usize) = $size;
            const WARPS: (usize, usize) = $warps;
            const SLABS: usize = $slabs;
            const BLOCKS: usize = $blocks;
            const CLUSTER: usize = $cluster;
        }
    )*};
}

tilings! {
    Small: (64, 64), (4, 1), 5, 2, 1;
    Flat: (64, 128), (4, 1), 8, 1, 1;
    Narrow: (128, 64), (8, 1), 8, 1, 1;
    Square: (128, 128), (8, 1), 6, 1, 1;
    Wide: (128, 192), (8, 1), 5, 1, 1;
    Paired: (128, 256), (8, 1), 4, 1, 2;

    // For `f64`, whose warps read their own fragments, and read fewer for a squarer patch.
    Tiny64: (32, 64), (2, 2), 4, 3, 1;
    Thin64: (32, 128), (1, 4), 4, 2, 1;
    Small64: (64, 64), (2, 2), 5, 2, 1;
    Medium64: (128, 64), (4, 2), 8, 1, 1;
    Square64: (128, 128), (4, 2), 6, 1, 1;
}

/// One team writes its tile while the other multiplies the next. It is for `i8`, which would otherwise spend a
/// fifth of its time writing. Wider types lose as much by the smaller tile's extra loads as they gain.
#[derive(Clone, Copy)]
pub struct PingPong;

impl Tiling for PingPong {
    const SIZE: (usize, usize) = (128, 128);
    const WARPS: (usize, usize) = (4, 1);
    const SLABS: usize = 6;
    const BLOCKS: usize = 1;
    const CLUSTER: usize = 2;
    const TEAMS: usize = 2;
}

/// The same tiling, for operands of any layout and alignment.
#[derive(Clone, Copy)]
pub struct Gathered<S>(PhantomData<S>);

impl<S: Tiling> Tiling for Gathered<S> {
    const SIZE: (usize, usize) = S::SIZE;
    const WARPS: (usize, usize) = S::WARPS;
    const SLABS: usize = S::SLABS;
    const BLOCKS: usize = S::BLOCKS;
    const CLUSTER: usize = 1;
    const GATHERS: bool = true;
}

/// The operands are as for [`OnTensorCores`](super::OnTensorCores), or if the tiling gathers them, have strides
/// whose bytes fit in 32 bits. Every side is below 2^31.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OnHopper<T: Element, S> {
    /// Of A and B, unless they are gathered, and of C. Each is a stack of matrices, cut into [`Self::BOXES`].
    pub maps: [[u64; 16]; 3],
    pub problem: Problem<T>,
    /// What a box of A and a whole tile's of B bring to a slab. An operand with fewer lines than a tile has
    /// a smaller box, since the TMA is slow to make up zeros. Stale lines affect nothing that is stored.
    pub box_bytes: [u32; 2],
    /// Whether every job has the same B, and it fits in the ring. It then stays where the first job has had it.
    /// All the multiprocessors would otherwise queue for the same few lines of the L2 cache.
    pub keeps_b: bool,
    /// Only a row-major C of whole, aligned 16-byte chunks has one.
    pub has_map_of_c: bool,
    pub tiling: PhantomData<S>,
}

impl<T: Factor, S: Tiling> OnHopper<T, S> {
    /// How many rows each map's boxes have, at most.
    pub const BOXES: [usize; 3] = [S::SIZE.0, S::SIZE.1 / S::CLUSTER, Strip::<T::Sum>::SIZE.0];
    const CUT: Cut = Cut {
        size: S::SIZE,
        depth: ROW_BYTES / size_of::<T>(),
        blocks: S::CLUSTER as u32,
        ties_strides: true,
    };
    /// Elements that are too small for `cp.async` go through registers, which takes more threads.
    const PRODUCERS: usize =
        if S::GATHERS && size_of::<T>() < 4 { 2 * WARPGROUP } else { WARPGROUP };
    /// Whether an equal share of the registers is too few for a consumer.
    const MOVES_REGISTERS: bool =
        S::BLOCKS > 1 || S::TEAMS * S::SIZE.0 * S::SIZE.1 * size_of::<T::Sum>() >= 96 << 10;
}

impl<T: Factor, S: Tiling> Registers for OnHopper<T, S> {
    const FEW: usize = if Self::PRODUCERS > WARPGROUP { 56 } else { 40 };
    const MANY: usize = {
        let of_block = 65_536 / S::BLOCKS / Self::THREADS / 8 * 8 * Self::THREADS;
        (of_block - Self::FEW * Self::PRODUCERS) / (32 * S::ALL_CONSUMERS) / 8 * 8
    };
}

impl<T: Factor, S: Tiling> Gemm<T> for OnHopper<T, S> {
    /// A streamed tile's turns go from warp to warp by their numbers, which differ from team to team.
    const STREAMS: bool = S::TEAMS == 1;

    fn tile(_: &Problem<T>) -> Tile {
        Tile { rows: S::CLUSTER * S::SIZE.0, columns: S::SIZE.1, depth: Self::CUT.depth }
    }
}

impl<T: Factor, S: Tiling> Algorithm for OnHopper<T, S> {
    const THREADS: usize = Self::PRODUCERS + 32 * S::ALL_CONSUMERS;
    const TILE: usize = S::SIZE.0 * S::SIZE.1;
    const MIN_BLOCKS: usize = S::BLOCKS;
    const SHARED_BYTES: usize = Ring::<S>::BYTES;
    const CLUSTER: usize = S::CLUSTER;

    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: every thread reaches the barriers, and whole warpgroups take each branch.
        unsafe {
            let ring = Ring::<S>::new(if S::GATHERS { Self::PRODUCERS as u32 } else { 1 });
            if S::CLUSTER > 1 {
                cluster::sync()
            } else {
                thread::sync_threads()
            }
            // A shuffle shows the assembler that a warp's lanes agree.
            let warp = support::warp::shuffle(support::warp::index(), 0) as usize;
            if warp < Self::PRODUCERS / 32 {
                if const { Self::MOVES_REGISTERS } {
                    warpgroup::shrink::<Self>();
                }
                self.produce(ring);
            } else {
                if const { Self::MOVES_REGISTERS } {
                    warpgroup::grow::<Self>();
                }
                self.consume(ring, (warp - Self::PRODUCERS / 32) % S::ALL_CONSUMERS);
            }
            // Another block may still be arriving at this one's barriers.
            if S::CLUSTER > 1 {
                cluster::sync();
            }
        }
    }
}
