//! The launches of one GEMM: packing if the kernel needs it, the multiplication, and the sum of its splits.

use super::{
    kernels::{Candidate, Kernels},
    rule::{copies, needs_packing, tiles},
};
use crate::Queue;
use algorithms::{
    Algorithm, Global,
    gemm::{Accumulator, Combine, Operand, Output, Pack, Problem},
};
use gpu_runtime::Result;

/// Operands that would pack to more than this go in *panels*, a part of K at a time. A panel is at least
/// this many slabs deep, since each reads and writes all of C.
pub const PANEL_BYTES: usize = 32 << 20;
const LEAST_PANEL_SLABS: usize = 4;

impl Queue<'_> {
    /// # Safety
    /// The problem's matrices must be inside this call's slices, and the card must admit the kernel.
    pub(super) unsafe fn multiply<T: Kernels>(
        &mut self,
        whole: Problem<T>,
        batches: usize,
        (kernel, splits): (&Candidate<T>, usize),
        panel_bytes: usize,
    ) -> Result {
        let (slab, m, n) = (kernel.tile.depth, whole.a.lines, whole.b.lines);
        // For each operand, how many bytes it packs to at each depth.
        let widths = [whole.a, whole.b].map(|it| match needs_packing(kernel.needs, &it, whole.k) {
            true => copies(&it, batches) * it.lines * size_of::<T>(),
            false => 0,
        });
        let panel_slabs = panel_bytes.checked_div((widths[0] + widths[1]) * slab);
        let panel =
            panel_slabs.map_or(whole.k, |slabs| whole.k.min(slabs.max(LEAST_PANEL_SLABS) * slab));
        let partial_bytes =
            if splits > 1 { splits * batches * m * n * size_of::<T::Sum>() } else { 0 };
        let [a_bytes, b_bytes] = widths.map(|width| width * Pack::<T>::padded(panel));
        let [packed_a, packed_b, partials] = self.scratch([a_bytes, b_bytes, partial_bytes])?;

        for start in (0..whole.k).step_by(panel) {
            let (mut a, mut b, depth) =
                (whole.a.skip(start), whole.b.skip(start), panel.min(whole.k - start));
            let c = Output { beta: if start == 0 { whole.c.beta } else { T::Sum::ONE }, ..whole.c };
            // Unless both are packed, the depth is whole chunks already.
            let k = if a_bytes + b_bytes > 0 { Pack::<T>::padded(depth) } else { depth };
            let split_depth = k.div_ceil(slab).div_ceil(splits) * slab;
            let (splits, partials) = (k.div_ceil(split_depth), Global::new(partials, 0));
            let dense = Output {
                start: partials,
                row_stride: n,
                column_stride: 1,
                matrix_stride: m * n,
                alpha: T::Sum::ONE,
                beta: Default::default(),
            };
            // SAFETY: as the caller promises, and each temporary has been sized for the largest panel.
            unsafe {
                if a_bytes > 0 {
                    a = self.pack(a, depth, batches, packed_a)?;
                }
                if b_bytes > 0 {
                    b = self.pack(b, depth, batches, packed_b)?;
                }
                let output = if splits > 1 { dense } else { c };
                let problem = Problem { a, b, c: output, k, split_depth, splits: splits as u32 };
                (kernel.launch)(self, tiles(kernel, &problem) * splits * batches, problem)?;
                if splits > 1 {
                    self.combine(Combine { partials, c, rows: m, columns: n, splits }, batches)?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// C must be inside this call's output, and the partial sums have been written.
    pub(super) unsafe fn combine<S: Accumulator>(
        &mut self,
        combine: Combine<S>,
        batches: usize,
    ) -> Result {
        let tiles = (combine.rows * combine.columns).div_ceil(Combine::<S>::TILE);
        // SAFETY: as the caller promises.
        unsafe { self.launch(tiles * batches, combine) }
    }

    /// Packs the first `k` of each line to `address`, and returns the operand there.
    unsafe fn pack<T: Kernels>(
        &mut self,
        operand: Operand<T>,
        k: usize,
        batches: usize,
        address: u64,
    ) -> Result<Operand<T>> {
        let Operand { line_stride, depth_stride, batch_stride, lines, .. } = operand;
        let from =
            Operand { start: operand.start.cast(), line_stride, depth_stride, batch_stride, lines };
        let pack = Pack::<T::Bits> { from, k, to: Global::new(address, 0) };
        let ((across, along), line_stride) = (pack.tiles(), Pack::<T>::padded(k));
        // SAFETY: the caller has made room.
        unsafe { self.launch(across * along * copies(&operand, batches), pack)? };
        let batch_stride = if batch_stride == 0 { 0 } else { lines * line_stride };
        Ok(Operand { start: pack.to.cast(), line_stride, depth_stride: 1, batch_stride, lines })
    }
}
