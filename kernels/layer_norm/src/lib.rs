//! The kernels of `layerNorm`, a file for each step of the ladder.
//!
//! Read them in this order: [`passes`], [`welford`], [`fused`]. Each turns a row x into
//! (x - mean) / √(variance + ε) · weight + bias. The work is bound by memory, so each step reads the row
//! once less. A row is as long as the list of weights.
#![no_std]

mod element;
pub mod fused;
pub mod passes;
pub mod welford;

pub use element::{Bf16, Element};

use cuda_std::thread;
use cust_core::DeviceCopy;
use support::fast;

/// The threads of a block, in the two safe steps.
pub const THREADS: usize = 256;

/// What is to be done to each row.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Norm {
    /// It is added to the variance, so that a constant row divides by something.
    pub epsilon: f32,
    /// Whether the mean is taken away. Without that it is RMS norm.
    pub is_centred: bool,
}

impl Norm {
    /// What the row is measured from: its first element, if it is to be centred.
    ///
    /// That changes no result. But a mean near 1,000,000 is only good to 0.06 in `f32`, while the mean of
    /// the differences is as precise as the row's spread needs.
    #[inline(always)]
    fn origin(self, first: impl Element) -> f32 {
        if self.is_centred { first.widen() } else { 0.0 }
    }

    /// The factor that gives a row with this mean square one of 1.
    #[inline(always)]
    fn scale(self, mean_square: f32) -> f32 {
        fast::rsqrt(mean_square + self.epsilon)
    }
}

/// This thread's columns, where a block has a row. A warp's are neighbours.
#[inline(always)]
fn own_columns(columns: usize) -> impl Iterator<Item = usize> {
    (thread::thread_idx_x() as usize..columns).step_by(THREADS)
}

/// This block's row.
#[inline(always)]
fn own_row<T>(matrix: &[T], columns: usize) -> &[T] {
    &matrix[thread::block_idx_x() as usize * columns..][..columns]
}
