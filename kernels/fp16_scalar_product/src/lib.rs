//! The kernels of `fp16ScalarProduct`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::thread;
use support::{DeviceCell, Half2, block, kernel};

/// The threads of a block.
pub const THREADS: usize = 128;
/// How many pairs a block takes. An `f16` has 11 bits, so a thread's sum must stay short.
pub const TILE: usize = 16 * THREADS;

/// The pairs of factors that are this thread's.
fn own_pairs<'a>(a: &'a [Half2], b: &'a [Half2]) -> impl Iterator<Item = (Half2, Half2)> + 'a {
    let start = thread::block_idx_x() as usize * TILE;
    let indices = start + thread::thread_idx_x() as usize..a.len().min(start + TILE);
    indices.step_by(THREADS).map(|at| (a[at], b[at]))
}

/// Reduces the threads' `sums` to the block's dot product. The whole block must make this call.
fn finish(products: &[DeviceCell<f32>], sums: [f32; 2]) {
    let sum = block::reduce(sums[0] + sums[1], |a, b| a + b);
    if thread::thread_idx_x() == 0 {
        products[thread::block_idx_x() as usize].set(sum);
    }
}

/// Computes the dot product of each block's [`TILE`], with two `f16` multiply-adds to an instruction.
#[kernel(block = THREADS)]
pub fn packed(a: &[Half2], b: &[Half2], products: &[DeviceCell<f32>]) {
    let sums = own_pairs(a, b).fold(Half2::default(), |sums, (a, b)| a.mul_add(b, sums));
    finish(products, sums.to_f32s());
}

/// The same, with `f16` only as a way to store the numbers.
#[kernel(block = THREADS)]
pub fn widened(a: &[Half2], b: &[Half2], products: &[DeviceCell<f32>]) {
    let sums = own_pairs(a, b).fold([0.0; 2], |[low, high], (a, b)| {
        let (a, b) = (a.to_f32s(), b.to_f32s());
        [low + a[0] * b[0], high + a[1] * b[1]]
    });
    finish(products, sums);
}
