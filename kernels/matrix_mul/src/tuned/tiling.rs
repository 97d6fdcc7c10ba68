//! The tile sizes that the tuned kernel is compiled for.
//!
//! A large tile does the most arithmetic for each load, but a small GEMM has too few large tiles
//! to keep every multiprocessor busy.

use crate::Tile;

/// The longest side of a thread's patch. A tiling uses a part of arrays this long, and the compiler
/// drops the rest.
pub(super) const LONGEST_PATCH: usize = 16;

/// How a block's work is cut up.
pub trait Tiling {
    /// The rows and columns of a block's tile.
    const SIZE: (usize, usize);
    /// The rows and columns of a thread's patch, in multiples of 4.
    const PATCH: (usize, usize);
    /// How much of the dot products one slab covers, in multiples of 8.
    const DEPTH: usize;
    /// How many blocks should fit on a multiprocessor, which trades a thread's registers for
    /// occupancy.
    const BLOCKS: usize;

    /// A is transposed in shared memory, so that a thread reads four of its rows at once. The 4 of
    /// padding puts the two halves of a warp's transposing store in different banks, so there are
    /// no bank conflicts.
    const A_STRIDE: usize = Self::SIZE.0 + 4;
    /// A slab holds its part of A, then from here its part of B.
    const B_START: usize = Self::DEPTH * Self::A_STRIDE;
    /// The length of a slab.
    const SLAB_FLOATS: usize = Self::B_START + Self::DEPTH * Self::SIZE.1;
    /// The launch that this tiling needs.
    const TILE: Tile = Tile {
        rows: Self::SIZE.0,
        columns: Self::SIZE.1,
        threads: Self::SIZE.0 / Self::PATCH.0 * (Self::SIZE.1 / Self::PATCH.1),
        shared_bytes: 2 * Self::SLAB_FLOATS * size_of::<f32>(),
    };
}

/// For sides of a few hundred.
pub struct Small;

impl Tiling for Small {
    const SIZE: (usize, usize) = (32, 64);
    const PATCH: (usize, usize) = (4, 4);
    const DEPTH: usize = 16;
    const BLOCKS: usize = 4;
}

/// For sides of about a thousand.
pub struct Medium;

impl Tiling for Medium {
    const SIZE: (usize, usize) = (64, 128);
    const PATCH: (usize, usize) = (8, 8);
    const DEPTH: usize = 16;
    const BLOCKS: usize = 3;
}

/// For sides of several thousand.
pub struct Large;

impl Tiling for Large {
    const SIZE: (usize, usize) = (128, 256);
    const PATCH: (usize, usize) = (8, 16);
    const DEPTH: usize = 8;
    const BLOCKS: usize = 1;
}

/// For large GEMMs of `f64`s, each of which takes two registers.
pub struct Square;

impl Tiling for Square {
    const SIZE: (usize, usize) = (128, 128);
    const PATCH: (usize, usize) = (8, 8);
    const DEPTH: usize = 8;
    const BLOCKS: usize = 1;
}
