//! A slab: 128 bytes of each of a tile's rows of A, and then of its columns of B, in shared memory.

use crate::{Lines, Shape, THREADS, Tile};
use cuda_std::thread;
use support::{Unroll, mma::DEPTH_BYTES};

/// The rows of a block's tile.
pub const ROWS: usize = 128;
/// How much of each line a slab has: once across the 32 banks.
pub const LINE_BYTES: usize = 128;
/// How many instructions deep a slab is.
pub const STEPS: usize = LINE_BYTES / DEPTH_BYTES;
/// A line is copied, and shuffled, in chunks of this size.
const CHUNK_BYTES: usize = 16;

/// The tile of a kernel that keeps this many `slabs`.
pub const fn tile(columns: usize, slabs: usize) -> Tile {
    Tile { rows: ROWS, columns, shared_bytes: slabs * (ROWS + columns) * LINE_BYTES }
}

/// Where a byte of a line is in the slab.
///
/// A warp reads the same bytes of 8 lines at once, which would all be in the same banks. So each of 8
/// lines has its chunks in another order. That is a *swizzle*: unlike padding, it costs no memory. This
/// one also parts the *pairs* of chunks of 4 neighbouring lines, which is how `f64`s are read.
#[inline(always)]
pub fn offset(line: usize, byte: usize) -> usize {
    let order = line % 4 * 2 + line / 4 % 2;
    line * LINE_BYTES + (byte ^ (order * CHUNK_BYTES))
}

/// One thread's share of copying slabs. Eight threads take a line, so their reads are contiguous.
pub struct Copier<const COLUMNS: usize> {
    a: Lines,
    b: Lines,
    line: usize,
    byte: usize,
}

impl<const COLUMNS: usize> Copier<COLUMNS> {
    const LINES_A_TURN: usize = THREADS / (LINE_BYTES / CHUNK_BYTES);

    #[inline(always)]
    pub fn new<T>(a: &[T], b: &[T], shape @ Shape { m, n, k }: Shape) -> Self {
        let (top, left) = tile(COLUMNS, 0).origin(shape);
        let me = thread::thread_idx_x() as usize % THREADS;
        let (line, byte) = (me * CHUNK_BYTES / LINE_BYTES, me * CHUNK_BYTES % LINE_BYTES);
        let (a, b) = (Lines::new(a, m, top + line, k), Lines::new(b, n, left + line, k));
        Self { a, b, line, byte }
    }

    /// How many slabs the dot products take.
    #[inline(always)]
    pub fn slabs(&self) -> u32 {
        self.a.line_bytes.div_ceil(LINE_BYTES) as u32
    }

    /// Calls `copy` for this thread's chunks in one of the [`STEPS`] parts of a slab. It gets a chunk's
    /// offset in the slab, where the chunk is in its matrix, and whether the matrix has it.
    #[inline(always)]
    pub fn copy_part(&self, slab: u32, part: usize, copy: impl Fn(usize, *const u8, bool)) {
        let turns = (ROWS + COLUMNS) / Self::LINES_A_TURN / STEPS;
        for turn in (0..turns).unroll() {
            let line = (part * turns + turn) * Self::LINES_A_TURN;
            let byte = slab as usize * LINE_BYTES + self.byte;
            let (from, is_inside) = match line.checked_sub(ROWS) {
                None => self.a.locate(line, byte),
                Some(column) => self.b.locate(column, byte),
            };
            copy(offset(self.line, self.byte) + line * LINE_BYTES, from, is_inside);
        }
    }
}
