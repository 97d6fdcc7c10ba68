//! The kernels of `scan`, a file for each step of the ladder. Each output is the wrapping sum of the
//! inputs before it.
//!
//! Read them in this order: [`blocks`], [`warps`], and then the one-pass step, `scan.rs` and
//! `look_back.rs` in `kernels/algorithms/src`.
//!
//! # The launch contract
//!
//! There is a block of [`THREADS`] threads for each [`TILE`] of the array. The input and the output
//! have one length, and the other array has an element for each block.
#![no_std]

pub mod blocks;
pub mod warps;

use core::array;
use support::{Unroll, grid};

/// The threads of a block.
pub const THREADS: usize = 256;
/// How many neighbouring numbers a thread has.
const RUN: usize = 4;
/// How many numbers a block has.
pub const TILE: usize = THREADS * RUN;

/// This thread's numbers, with zeros past the end.
#[inline(always)]
fn read_run(input: &[u32]) -> [u32; RUN] {
    array::from_fn(|i| *input.get(grid::thread_index() as usize * RUN + i).unwrap_or(&0))
}

#[inline(always)]
fn sum_of(run: [u32; RUN]) -> u32 {
    run.into_iter().fold(0, u32::wrapping_add)
}

/// Writes the prefix sums of this thread's numbers, given the sum of all that is before them.
///
/// # Safety
/// `output` has `len` elements.
#[inline(always)]
unsafe fn write_run(output: *mut u32, len: usize, run: [u32; RUN], mut before: u32) {
    for i in (0..RUN).unroll() {
        let at = grid::thread_index() as usize * RUN + i;
        if at < len {
            // SAFETY: the element is inside the output, and is this thread's alone.
            unsafe { output.add(at).write(before) };
        }
        before = before.wrapping_add(run[i]);
    }
}
