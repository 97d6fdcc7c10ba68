//! One warp's part of a block's tile. The warps stand in 2 rows of 4.

use crate::{
    Shape,
    slab::{self, LINE_BYTES, ROWS},
};
use support::{
    Unroll,
    memory::SharedAddress,
    mma::{self, DEPTH_BYTES, Element},
    warp,
};

/// A patch is read 16 lines at a time. It is this many lots high, and at most this many wide.
const LOTS: usize = 4;

/// The fragments that a patch needs for one step through a slab.
#[derive(Default)]
pub struct Factors {
    a: [mma::A; LOTS],
    b: [[mma::B; 2]; LOTS],
}

pub struct Patch<T: Element, const COLUMNS: usize> {
    /// Its corner, within the block's tile.
    row: usize,
    column: usize,
    /// Where the block's slabs start, as a pointer and as `ldmatrix` takes it.
    shared: (*const u8, SharedAddress),
    sums: [[[T::Sum; 4]; 2 * LOTS]; LOTS],
}

impl<T: Element, const COLUMNS: usize> Patch<T, COLUMNS> {
    const LOTS_ACROSS: usize = COLUMNS / 4 / 16;

    #[inline(always)]
    pub fn new(shared: *const u8) -> Self {
        let warp = warp::index() as usize % 8;
        Self {
            row: warp / 4 * (ROWS / 2),
            column: warp % 4 * (COLUMNS / 4),
            shared: (shared, SharedAddress::of(shared)),
            sums: [[[T::Sum::default(); 4]; 2 * LOTS]; LOTS],
        }
    }

    /// Reads for one `step` of the slab that is `slab` bytes into the shared memory.
    ///
    /// # Safety
    /// The whole warp must make this call, and nobody may be writing that slab.
    #[inline(always)]
    pub unsafe fn read(&self, slab: usize, step: usize) -> Factors {
        let ((pointer, address), lane) = (self.shared, warp::lane() as usize);
        let depth = step * DEPTH_BYTES;
        // Both take the first line of the patch, how many lines further on a fragment starts, and then
        // a line and a byte of that fragment.
        let matrices = |first: usize, skipped: usize, line: usize, byte: usize| {
            let of_lane = slab::offset(first + line, depth + byte);
            // SAFETY: the 16 bytes are inside the slab.
            unsafe { mma::load_matrices(address + of_lane + slab + skipped * LINE_BYTES) }
        };
        let half_of_f64 = |first: usize, skipped: usize, line: usize, byte: usize| {
            let of_lane = slab::offset(first + line, depth + byte / 8 * 8);
            // SAFETY: the 8 bytes are inside the slab.
            let whole: u64 =
                unsafe { *pointer.add(of_lane).add(slab).add(skipped * LINE_BYTES).cast() };
            (whole >> (byte % 8 * 8)) as u32
        };

        let (mut factors, row, column) = (Factors::default(), self.row, ROWS + self.column);
        for lot in (0..LOTS).unroll() {
            factors.a[lot] = match T::UNIT_BYTES {
                4 => matrices(row, lot * 16, lane % 16, lane / 16 * 16),
                _ => mma::gather_a::<T>(|line, byte| half_of_f64(row, lot * 16, line, byte)),
            };
        }
        for lot in (0..Self::LOTS_ACROSS).unroll() {
            factors.b[lot] = match T::UNIT_BYTES {
                4 => {
                    let [p, q, r, s] =
                        matrices(column, lot * 16, lane / 16 * 8 + lane % 8, lane / 8 % 2 * 16);
                    [[p, q], [r, s]]
                }
                _ => [0, 8].map(|half| {
                    mma::gather_b::<T>(|line, byte| {
                        half_of_f64(column, lot * 16 + half, line, byte)
                    })
                }),
            };
        }
        factors
    }

    /// Multiplies the fragments into the accumulators: each that was read serves several
    /// instructions.
    ///
    /// # Safety
    /// The whole warp must make this call.
    #[inline(always)]
    pub unsafe fn multiply(&mut self, Factors { a, b }: &Factors) {
        for i in (0..LOTS).unroll() {
            for j in (0..2 * Self::LOTS_ACROSS).unroll() {
                // SAFETY: as the caller promises.
                unsafe { T::mma(&mut self.sums[i][j], a[i], b[j / 2][j % 2]) };
            }
        }
    }

    /// Writes the accumulators that lie inside C.
    ///
    /// # Safety
    /// `c` must be as the crate's launch contract says.
    #[inline(always)]
    pub unsafe fn finish(self, c: *mut T::Sum, shape: Shape) {
        let (top, left) = slab::tile(COLUMNS, 0).origin(shape);
        for i in (0..LOTS).unroll() {
            for j in (0..2 * Self::LOTS_ACROSS).unroll() {
                let corner =
                    (top + self.row + i * mma::ROWS, left + self.column + j * mma::COLUMNS);
                // SAFETY: as the caller promises, and these elements are this warp's alone.
                unsafe { mma::store(c, (shape.m, shape.n), corner, self.sums[i][j]) };
            }
        }
    }
}
