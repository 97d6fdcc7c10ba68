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
/// A line is copied, and swizzled, in chunks of this size.
const CHUNK_BYTES: usize = 16;

/// The tile of a kernel that keeps this many `slabs`.
pub const fn tile(columns: usize, slabs: usize) -> Tile {
    Tile { rows: ROWS, columns, shared_bytes: slabs * (ROWS + columns) * LINE_BYTES }
}

/// Where a byte of a line is in the slab.
///
/// A warp reads the same bytes of 8 lines at once, which would all be in the same banks: an 8-way
/// bank conflict. So each of 8 lines has its chunks in another order. That is a *swizzle*: unlike
/// padding, it costs no memory. This one also separates the *pairs* of chunks of 4 neighbouring
/// lines, which is how `f64`s are read.
#[inline(always)]
pub fn offset(line: usize, byte: usize) -> usize {
    let order = line % 4 * 2 + line / 4 % 2;
    line * LINE_BYTES + (byte ^ (order * CHUNK_BYTES))
}

/// One thread's share of copying slabs. Eight threads take a line, so their loads are coalesced.
pub struct Copier<const COLUMNS: usize> {
    a: Lines,
    b: Lines,
    /// Where its first chunk goes in a slab.
    offset: usize,
    /// How many slabs there are before its chunk lies past the end of a line.
    whole_slabs: u32,
}

impl<const COLUMNS: usize> Copier<COLUMNS> {
    const LINES_A_TURN: usize = THREADS / (LINE_BYTES / CHUNK_BYTES);

    #[inline(always)]
    pub fn new<T>(a: &[T], b: &[T], shape @ Shape { m, n, k }: Shape) -> Self {
        let (top, left) = tile(COLUMNS, 0).origin(shape);
        let tid = thread::thread_idx_x() as usize % THREADS;
        let (line, byte) = (tid * CHUNK_BYTES / LINE_BYTES, tid * CHUNK_BYTES % LINE_BYTES);
        let (a, b) = (Lines::new(a, m, top + line, k), Lines::new(b, n, left + line, k));
        let [a, b] = [a, b].map(|lines| Lines { start: lines.start.wrapping_add(byte), ..lines });
        let whole_slabs = a.line_bytes.saturating_sub(byte).div_ceil(LINE_BYTES) as u32;
        Self { a, b, offset: offset(line, byte), whole_slabs }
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
            let (lines, own) = if line < ROWS { (self.a, line) } else { (self.b, line - ROWS) };
            let (from, _) = lines.locate(own, slab as usize * LINE_BYTES);
            copy(
                self.offset + line * LINE_BYTES,
                from,
                own < lines.count && slab < self.whole_slabs,
            );
        }
    }
}
