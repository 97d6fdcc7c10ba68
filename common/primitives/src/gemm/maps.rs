//! Describes a problem's matrices to Hopper's TMA.

use super::kernels::has_aligned_rows;
use algorithms::{
    Global,
    gemm::{
        Accumulator, OnHopper, Operand, Problem,
        hopper::{Factor, Tiling},
    },
};
use gpu_runtime::{Result, library::Stack};
use std::marker::PhantomData;
use support::hopper::ROW_BYTES;

/// In bytes. The TMA takes no longer stride.
const MAX_STRIDE: usize = (1 << 40) - 16;

pub fn arguments<T: Factor, S: Tiling>(
    problem: Problem<T>,
    batches: usize,
    is_emulated: bool,
) -> Result<OnHopper<T, S>> {
    let ([of_a, of_b, of_c], Problem { a, b, c, k, schedule }) = (OnHopper::<T, S>::BOXES, problem);
    let operand = |it: Operand<T>, box_rows| {
        let matrices = if it.batch_stride == 0 { 1 } else { batches };
        stack(it.start, [k, it.lines, matrices], [it.line_stride, it.batch_stride])
            .tensor_map(box_rows)
    };
    // Without `wgmma` the threads load the stale lines themselves, which the emulator's sanitizer would report.
    let least = if is_emulated && size_of::<T>() == 8 { usize::MAX } else { 0 };
    let (of_a, of_b) = (
        of_a.min(a.lines.max(least)),
        if S::CLUSTER == 1 { of_b.min(b.lines.max(least)) } else { of_b },
    );
    let mut maps = [[0; 16]; 3];
    if !S::GATHERS {
        (maps[0], maps[1]) = (operand(a, of_a)?, operand(b, of_b)?);
    }
    let has_map_of_c = has_aligned_rows(&problem) && !schedule.is_joined;
    if has_map_of_c {
        let sizes = [b.lines, a.lines, batches * schedule.splits.value as usize];
        let bits = stack(c.start, sizes, [c.row_stride, c.matrix_stride]);
        maps[2] = Stack { is_float: T::Sum::IS_FLOAT, ..bits }.tensor_map(of_c)?;
    }
    let has_one_b = b.lines <= S::SIZE.1 && b.batch_stride == 0;
    let counts = [schedule.splits.value, schedule.job_slabs.value, schedule.stretch];
    Ok(OnHopper {
        maps,
        problem,
        box_bytes: [of_a, of_b * S::CLUSTER].map(|lines| (lines * ROW_BYTES) as u32),
        keeps_b: keeps_b(S::KEPT_SLABS, has_one_b, counts.map(|it| it as usize)),
        has_map_of_c,
        tiling: PhantomData,
    })
}

/// Whether every job has the same B, of no more slabs than a kernel can keep.
pub fn keeps_b(
    kept_slabs: usize,
    has_one_b: bool,
    [splits, job_slabs, stretch]: [usize; 3],
) -> bool {
    has_one_b && splits == 1 && stretch == 0 && job_slabs <= kept_slabs
}

fn stack<T>(start: Global<T>, sizes: [usize; 3], strides: [usize; 2]) -> Stack {
    // A stride that long can only be of a side of 1, where it is never used.
    let stride_bytes = strides.map(|it| it.saturating_mul(size_of::<T>()).min(MAX_STRIDE));
    Stack {
        address: start.address(),
        element_bytes: size_of::<T>(),
        is_float: false,
        sizes,
        stride_bytes,
    }
}
