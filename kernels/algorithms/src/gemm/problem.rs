//! Where the matrices are, and which part of the work is this block's.

use super::{Accumulator, Element};
use crate::{Global, chunk::Chunk, op::Number};
use bytemuck::Zeroable;
use cuda_std::thread;
use support::{
    Unroll,
    bits::{narrow, opaque},
    grid,
};

/// The rows of A, or the columns of B. Both are *lines*, as deep as the dot products. Strides are in
/// elements, and one of the first two is 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Operand<T> {
    pub start: Global<T>,
    pub line_stride: usize,
    pub depth_stride: usize,
    pub batch_stride: usize,
    pub lines: usize,
}

impl<T> Operand<T> {
    /// Whether a line's elements are neighbours in memory. Otherwise those at one depth are.
    #[inline(always)]
    pub fn is_k_major(&self) -> bool {
        self.depth_stride == 1
    }

    /// Whether it is made of whole, aligned groups of `count` neighbours, when it is `k` deep.
    pub fn comes_in(&self, count: usize, k: usize) -> bool {
        let (run, stride) =
            if self.is_k_major() { (k, self.line_stride) } else { (self.lines, self.depth_stride) };
        let start = self.start.address() as usize / size_of::<T>();
        [start, run, stride, self.batch_stride].iter().all(|it| it.is_multiple_of(count))
    }

    /// Up to `count` of its lines, from the `first` on.
    pub fn part(self, first: usize, count: usize) -> Self {
        Self {
            start: self.start.skip(first * self.line_stride),
            lines: count.min(self.lines - first),
            ..self
        }
    }

    /// The same lines, from `depth` on.
    #[inline(always)]
    pub fn skip(self, depth: usize) -> Self {
        Self { start: self.start.skip(depth * self.depth_stride), ..self }
    }

    #[inline(always)]
    pub fn of_batch(self, batch: usize) -> Self {
        Self { start: self.start.skip(batch * self.batch_stride), ..self }
    }

    #[inline(always)]
    pub(super) fn at(&self, line: usize, depth: usize) -> *const T {
        self.start.at(line * self.line_stride + depth * self.depth_stride)
    }
}

/// Where the dot products go: `c = alpha * dot + beta * c`. With a `beta` of 0, `c` is not read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Output<S> {
    pub start: Global<S>,
    pub row_stride: usize,
    pub column_stride: usize,
    /// From one split's matrix to the next, and from a batch's last to the next batch's first.
    pub matrix_stride: usize,
    pub alpha: S,
    pub beta: S,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Problem<T: Element> {
    pub a: Operand<T>,
    pub b: Operand<T>,
    pub c: Output<T::Sum>,
    /// At least 1, as are the operands' lines.
    pub k: usize,
    /// How deep each split is but the last: a whole number of slabs. No split is empty.
    pub split_depth: usize,
    pub splits: u32,
}

/// One block's work: the tile of C at `top` and `left`, from operands that are `depth` deep.
pub(super) struct Share<T: Element> {
    pub a: Operand<T>,
    pub b: Operand<T>,
    pub depth: usize,
    pub top: usize,
    pub left: usize,
    c: Output<T::Sum>,
}

impl<T: Element> Problem<T> {
    #[inline(always)]
    pub(super) fn share(&self, (rows, columns): (usize, usize)) -> Share<T> {
        // There are fewer than 2^31 blocks, and a 32-bit division is much the cheaper.
        let tiles = (self.a.lines.div_ceil(rows) as u32, self.b.lines.div_ceil(columns) as u32);
        // The compiler must not see that a second call gives the same, or it keeps all this in registers.
        let (block, count) = (opaque(thread::block_idx_x()), (tiles.0 * tiles.1).max(1));
        let (matrix, (row, column)) = (block / count, grid::banded(block % count, tiles, 16));
        let (batch, split) = (matrix / self.splits.max(1), matrix % self.splits.max(1));
        let skipped = split as usize * self.split_depth;
        Share {
            a: self.a.of_batch(batch as usize).skip(skipped),
            b: self.b.of_batch(batch as usize).skip(skipped),
            depth: self.split_depth.min(self.k - skipped),
            top: row as usize * rows,
            left: column as usize * columns,
            c: Output {
                start: self.c.start.skip(matrix as usize * self.c.matrix_stride),
                ..self.c
            },
        }
    }
}

/// Where a thread's dot products are in its tile. Each of its rows has runs of neighbouring columns.
#[derive(Clone, Copy)]
pub(super) struct Places {
    pub corner: (usize, usize),
    /// How many rows there are, and how many runs in each.
    pub count: (usize, usize),
    /// Rows come in groups of `.0` neighbours, which start `.1` apart.
    pub row_groups: (usize, usize),
    /// From one run to the next.
    pub run_stride: usize,
}

impl<T: Element> Share<T> {
    /// Writes the thread's dot products that lie inside C. `accumulators` has them by row and run.
    ///
    /// # Safety
    /// They must be this thread's alone, and each run must start at a multiple of its length `N`.
    #[inline(always)]
    pub unsafe fn store<const N: usize, const RUNS: usize, const ROWS: usize>(
        &self,
        places: Places,
        mut accumulators: [[[T::Sum; N]; RUNS]; ROWS],
    ) {
        let (c, items) = (self.c, Chunk::<T::Sum, T::Sum, N>::ITEMS);
        for row in (0..places.count.0).unroll() {
            for run in (0..places.count.1).unroll() {
                accumulators[row][run] = accumulators[row][run].map(|sum| c.alpha.times(sum));
            }
        }
        let spans =
            (c.start.address() as usize / size_of::<T::Sum>()) | c.row_stride | self.b.lines;
        // SAFETY: as the caller promises. An aligned chunk is all inside C, or all outside.
        unsafe {
            // All the loads come before the stores, which they would otherwise wait for.
            if c.beta != T::Sum::zeroed() {
                self.visit::<N>(places, (1, c.column_stride), |row, run, i, old| {
                    accumulators[row][run][i] = accumulators[row][run][i].add_product(c.beta, *old);
                });
            }
            if c.column_stride == 1 && spans.is_multiple_of(items) {
                self.visit::<N>(places, (items, 1), |row, run, i, to| {
                    let mut chunk = Chunk::<T::Sum, T::Sum, N>::EMPTY;
                    (0..items)
                        .unroll()
                        .for_each(|item| chunk.set(item, accumulators[row][run][i + item]));
                    chunk.store(to);
                });
            } else {
                self.visit::<N>(places, (1, c.column_stride), |row, run, i, to| {
                    *to = accumulators[row][run][i]
                });
            }
        }
    }

    /// Gives `visit` each `step`th place of each run that is inside C, and its address.
    #[inline(always)]
    fn visit<const N: usize>(
        &self,
        Places { corner, count, row_groups, run_stride }: Places,
        (step, column_stride): (usize, usize),
        mut visit: impl FnMut(usize, usize, usize, *mut T::Sum),
    ) {
        // No address is kept from one visit to the next: the accumulators need the registers.
        let (top, left) = (
            self.top + opaque(corner.0 as u32) as usize,
            self.left + opaque(corner.1 as u32) as usize,
        );
        let room = |lines: usize, first: usize| narrow(lines.saturating_sub(first).min(1 << 16));
        let (rows, columns) = (room(self.a.lines, top), room(self.b.lines, left));
        let first = self.c.start.at(top * self.c.row_stride + left * column_stride);
        for row in (0..count.0).unroll() {
            let down = row / row_groups.0 * row_groups.1 + row % row_groups.0;
            if (down as u32) < rows {
                let of_row = first.wrapping_add(down * self.c.row_stride);
                for run in (0..count.1).unroll() {
                    for i in (0..N / step).unroll() {
                        let across = run * run_stride + i * step;
                        if (across as u32) < columns {
                            visit(row, run, i * step, of_row.wrapping_add(across * column_stride));
                        }
                    }
                }
            }
        }
    }
}
