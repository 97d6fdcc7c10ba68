//! The kernels of `softmax`, a file for each step of the ladder.
//!
//! Read them in this order: [`passes`], [`online`], [`fused`]. Each turns a row of logits x into the
//! probabilities exp(x - max) / sum. Taking the maximum away changes no quotient, but without it a logit
//! of 89 would overflow. The work is bound by memory, so each step reads the row once less.
#![no_std]

pub mod fused;
pub mod online;
pub mod passes;

use cuda_std::thread;

/// The threads of a block, in the two safe steps.
pub const THREADS: usize = 256;

/// The indices in the matrix of this thread's elements, where a block has a row. A warp's are neighbours.
#[inline(always)]
fn own_elements(columns: usize) -> impl Iterator<Item = usize> {
    let start = thread::block_idx_x() as usize * columns;
    (start + thread::thread_idx_x() as usize..start + columns).step_by(THREADS)
}
