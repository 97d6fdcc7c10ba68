//! The kernel of `conjugateGradientMultiBlockCG`.
#![no_std]

use cuda_std::{kernel, thread};
use support::{block, grid};

/// Solves A x = b by conjugate gradients, until the residual is under `tolerance` times b, or for
/// `most_iterations`. It leaves how many it took in `barrier[1]`.
///
/// A is symmetric and positive definite. Row `i` has the `values` and `columns` from `row_starts[i]`
/// up to `row_starts[i + 1]`.
///
/// # Safety
/// The launch is cooperative and one-dimensional, of whole warps. Each column is inside `b`. `x` is as
/// long as that, and `scratch` three times as long and two more for each block. `barrier` is two zeros.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn solve(
    row_starts: &[u32],
    columns: &[u32],
    values: &[f32],
    b: &[f32],
    x: *mut f32,
    scratch: *mut f32,
    barrier: *mut u32,
    tolerance: f32,
    most_iterations: u32,
) {
    let (n, blocks) = (b.len(), thread::grid_dim_x() as usize);
    // SAFETY: a thread writes only its own rows. It reads another's only in the matrix-vector
    // product, which a barrier separates from the writes before and after. All threads get the same
    // sums, and so take the same path.
    unsafe {
        let [residual, direction, product, block_sums] =
            [0, 1, 2, 3].map(|part| scratch.add(part * n));
        // Two sums in a row use different buffers, since a slow block may still be reading the
        // first.
        let total = |mine, turn: usize| grid_sum(mine, block_sums.add(turn * blocks), barrier);

        let mut mine = 0.0;
        for i in grid::stride(n) {
            (*x.add(i), *residual.add(i), *direction.add(i)) = (0.0, b[i], b[i]);
            mine += b[i] * b[i];
        }
        let mut square = total(mine, 0);
        let (goal, mut iterations) = (square * tolerance * tolerance, 0);
        while square > goal && iterations < most_iterations {
            let mut mine = 0.0;
            for i in grid::stride(n) {
                let row = row_starts[i] as usize..row_starts[i + 1] as usize;
                *product.add(i) =
                    row.map(|at| values[at] * *direction.add(columns[at] as usize)).sum();
                mine += *direction.add(i) * *product.add(i);
            }
            let (length, mut mine) = (square / total(mine, 1), 0.0);
            for i in grid::stride(n) {
                *x.add(i) += length * *direction.add(i);
                *residual.add(i) -= length * *product.add(i);
                mine += *residual.add(i) * *residual.add(i);
            }
            let next_square = total(mine, 0);
            for i in grid::stride(n) {
                *direction.add(i) = *residual.add(i) + next_square / square * *direction.add(i);
            }
            (square, iterations) = (next_square, iterations + 1);
            grid::sync(barrier);
        }
        if grid::thread_index() == 0 {
            *barrier.add(1) = iterations;
        }
    }
}

/// The sum of `mine` over the grid, in every thread, all of which must make this call. Each block adds
/// in the same order, so they agree to the last bit.
unsafe fn grid_sum(mine: f32, block_sums: *mut f32, barrier: *mut u32) -> f32 {
    let (tid, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    // SAFETY: each block writes its own sum before the barrier, and reads the others' after it.
    unsafe {
        let of_block = block::sum(mine);
        if tid == 0 {
            *block_sums.add(thread::block_idx_x() as usize) = of_block;
        }
        grid::sync(barrier);
        block::sum(
            (tid..thread::grid_dim_x() as usize)
                .step_by(threads)
                .map(|at| *block_sums.add(at))
                .sum(),
        )
    }
}
