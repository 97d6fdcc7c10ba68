//! The kernels of `fp16ScalarProduct`.
#![no_std]

use cuda_std::{kernel, thread};
use support::{Half2, block};

/// The threads of a block.
pub const THREADS: usize = 128;
/// How many pairs a block takes. An `f16` has 11 bits, so a thread's sum must stay short.
pub const TILE: usize = 16 * THREADS;

/// The pairs of factors that are this thread's.
fn mine<'a>(a: &'a [Half2], b: &'a [Half2]) -> impl Iterator<Item = (Half2, Half2)> + 'a {
    let start = thread::block_idx_x() as usize * TILE;
    let places = start + thread::thread_idx_x() as usize..a.len().min(start + TILE);
    places.step_by(THREADS).map(|at| (a[at], b[at]))
}

/// Writes the sum of the threads' `sums` as the block's. The whole block must make this call.
unsafe fn finish(products: *mut f32, sums: [f32; 2]) {
    // SAFETY: the whole block is here, and the place is its own.
    unsafe {
        let sum = block::sum(sums[0] + sums[1]);
        if thread::thread_idx_x() == 0 {
            products.add(thread::block_idx_x() as usize).write(sum);
        }
    }
}

/// Computes each tile's dot product, with two `f16` multiply-adds to an instruction.
///
/// # Safety
/// Each [`TILE`] has a block of [`THREADS`] threads, and a place in `products`.
#[kernel]
pub unsafe fn packed(a: &[Half2], b: &[Half2], products: *mut f32) {
    let sums = mine(a, b).fold(Half2::default(), |sums, (a, b)| a.mul_add(b, sums));
    // SAFETY: as the caller promises.
    unsafe { finish(products, sums.to_f32s()) }
}

/// The same, with `f16` only as a way to store the numbers.
///
/// # Safety
/// As for [`packed`].
#[kernel]
pub unsafe fn widened(a: &[Half2], b: &[Half2], products: *mut f32) {
    let sums = mine(a, b).fold([0.0; 2], |[low, high], (a, b)| {
        let (a, b) = (a.to_f32s(), b.to_f32s());
        [low + a[0] * b[0], high + a[1] * b[1]]
    });
    // SAFETY: as the caller promises.
    unsafe { finish(products, sums) }
}
