//! The kernels of `reduction`, a file for each step of the ladder.
//!
//! Read them in this order: [`interleaved`], [`sequential`], [`shuffle`], [`grid_stride`], and then
//! the tuned step, `kernels/algorithms/src/reduce.rs`.
//!
//! Every kernel takes `(values, block_sums)`, and each block writes one sum. The host launches it
//! again on those sums, until one is left. A block's size is a power of two from 32 to 1024, and but
//! for [`grid_stride`] there is a thread for each value.
#![no_std]
#![forbid(unsafe_code)]

pub mod grid_stride;
pub mod interleaved;
pub mod sequential;
pub mod shuffle;

use core::ops::Add;
use support::{Pod, warp::Shuffle};

/// What the kernels can sum.
pub trait Number: Pod + Shuffle + Default + Add<Output = Self> {}

impl<T: Pod + Shuffle + Default + Add<Output = T>> Number for T {}
