//! The kernels of `matrixMul`: C = A x B, a file for each step of the ladder.
//!
//! Read them in this order: [`naive`], [`tiled`], [`register_tiles`], [`tuned`]. Each step makes
//! better use of every number that it fetches. Its kernel takes `f32`s, and [`double`] has the same
//! steps for `f64`s.
//!
//! Every kernel takes `(a, b, c, shape)`, and the matrices are row-major. The first two steps are safe.
//!
//! # The launch contract
//!
//! The last two have raw pointers, since a bounds check would make each load wait for the one before.
//! Their matrices have the sizes that `shape` gives, and start at a multiple of 16 bytes. Their launch
//! is one-dimensional, as the step's [`Tile`] states.
#![no_std]

pub mod double;
pub mod naive;
pub mod register_tiles;
pub mod tiled;
pub mod tuned;

use cuda_std::thread;
use cust_core::DeviceCopy;
use support::Real;

/// The sizes of a matrix multiplication: A is `m` by `k`, B is `k` by `n`, and C is `m` by `n`.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Shape {
    /// The rows of A and of C.
    pub m: usize,
    /// The columns of B and of C.
    pub n: usize,
    /// The length of each dot product.
    pub k: usize,
}

/// The part of C that one block computes, and what the block needs for it.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub columns: usize,
    /// The threads of the block.
    pub threads: usize,
    /// The block's dynamic shared memory.
    pub shared_bytes: usize,
}

impl Tile {
    /// The blocks of a one-dimensional grid that covers C. A grid's y stops at 65,535.
    pub fn blocks(self, shape: Shape) -> usize {
        shape.m.div_ceil(self.rows) * shape.n.div_ceil(self.columns)
    }

    /// The first row and column of this block's tile.
    #[inline(always)]
    fn origin(self, shape: Shape) -> (usize, usize) {
        // There are fewer than 2^31 blocks, and a 32-bit division is much the cheaper.
        let (block, across) = (thread::block_idx_x(), shape.n.div_ceil(self.columns) as u32);
        ((block / across) as usize * self.rows, (block % across) as usize * self.columns)
    }
}

/// One element of a `rows` by `columns` matrix. Beyond its edges there are zeros, which add nothing
/// to a dot product, so a tile may overhang.
///
/// # Safety
/// `matrix` must have that size.
#[inline(always)]
unsafe fn element<T: Real>(
    matrix: &[T],
    (rows, columns): (usize, usize),
    row: usize,
    column: usize,
) -> T {
    let is_inside = row < rows && column < columns;
    // SAFETY: the element is inside the matrix.
    if is_inside { unsafe { *matrix.get_unchecked(row * columns + column) } } else { T::default() }
}
