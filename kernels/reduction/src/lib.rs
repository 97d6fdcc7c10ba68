//! The kernels of `reduction`, a file for each step of the ladder.
//!
//! Read them in this order: [`interleaved`], [`sequential`], [`shuffle`], [`grid_stride`], and then
//! the tuned step, `sum.rs` in `kernels/primitives`.
//!
//! # The launch contract
//!
//! Every kernel takes `(values, block_sums)`, and each block writes one sum. The host launches it
//! again on those sums, until one is left. A block's size is a power of two from 32 to 1024, and but
//! for [`grid_stride`] there is a thread for each value.
#![no_std]

pub mod grid_stride;
pub mod interleaved;
pub mod sequential;
pub mod shuffle;

use core::ops::Add;
use cuda_std::thread;
use support::{grid, warp::Shuffle};

/// What the kernels can sum.
pub trait Number: Shuffle + Default + Add<Output = Self> {}

impl<T: Shuffle + Default + Add<Output = T>> Number for T {}

/// This thread's value. Past the end there are zeros, so the last block needs no special case.
#[inline(always)]
fn own_value<T: Number>(values: &[T]) -> T {
    values.get(grid::thread_index() as usize).copied().unwrap_or_default()
}

/// Writes the first thread's `sum` as the block's.
///
/// # Safety
/// `block_sums` has a place for each block.
#[inline(always)]
unsafe fn finish<T>(block_sums: *mut T, sum: T) {
    if thread::thread_idx_x() == 0 {
        // SAFETY: the place is this block's.
        unsafe { block_sums.add(thread::block_idx_x() as usize).write(sum) };
    }
}
