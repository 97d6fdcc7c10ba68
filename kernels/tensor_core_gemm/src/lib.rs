//! The kernels of `cudaTensorCoreGemm`: C = A x B on the tensor cores, for six types at once.
//!
//! Read `support::mma` for what one instruction does, and then the steps in this order: [`simple`],
//! [`staged`], [`pipelined`], and the `hopper_gemm` crate. An instruction takes 32 bytes of each row
//! whatever the type, so the code counts depth in bytes and is the same for all of them.
//!
//! # The launch contract
//!
//! Every step takes `(a, b, c, shape)`. A and C are row-major, and B is column-major, as in the SDK.
//! They have the sizes that `shape` gives, and start at multiples of 16 bytes. `shape.k` elements are a
//! multiple of 16 bytes too, and `shape.n` is even. The launch is the one that the step's [`Tile`] states.
//! [`padding`] brings other matrices to such sizes.
#![no_std]

pub mod padding;
mod patch;
pub mod pipelined;
pub mod simple;
mod slab;
pub mod staged;

use cuda_std::thread;
use cust_core::DeviceCopy;
use support::grid;

/// The sizes of a GEMM: A is `m` by `k`, B is `k` by `n`, and C is `m` by `n`.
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

/// The threads of a block, in every step.
pub const THREADS: usize = 256;

/// The part of C that one block computes.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub columns: usize,
    /// The block's dynamic shared memory.
    pub shared_bytes: usize,
}

impl Tile {
    /// The blocks that cover C, in a one-dimensional grid.
    pub fn blocks(self, shape: Shape) -> usize {
        shape.m.div_ceil(self.rows) * shape.n.div_ceil(self.columns)
    }

    /// The first row and column of this block's tile.
    #[inline(always)]
    fn origin(self, shape: Shape) -> (usize, usize) {
        let tiles = (shape.m.div_ceil(self.rows) as u32, shape.n.div_ceil(self.columns) as u32);
        let (row, column) = grid::banded(thread::block_idx_x(), tiles, 16);
        (row as usize * self.rows, column as usize * self.columns)
    }
}

/// The rows of A, or the columns of B, from some first one on. Both are *lines* of `k` elements.
#[derive(Clone, Copy)]
struct Lines {
    start: *const u8,
    count: usize,
    line_bytes: usize,
}

impl Lines {
    /// Those of a matrix with `count` lines, from line `first` on.
    #[inline(always)]
    fn new<T>(matrix: &[T], count: usize, first: usize, k: usize) -> Self {
        let start = matrix.as_ptr().wrapping_add(first * k).cast();
        Self { start, count: count.saturating_sub(first), line_bytes: k * size_of::<T>() }
    }

    /// Where a byte of a line is, and whether the matrix has it. Beyond its edges the kernels take
    /// zeros, which add nothing to a dot product.
    #[inline(always)]
    fn locate(self, line: usize, byte: usize) -> (*const u8, bool) {
        let is_inside = line < self.count && byte < self.line_bytes;
        (self.start.wrapping_add(line * self.line_bytes + byte), is_inside)
    }
}
