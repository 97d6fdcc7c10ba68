//! What `cuda_std` lacks. Inline PTX and nightly features stay in here, behind typed functions.
//!
//! Everything also builds for the host. What makes sense there works; what needs a GPU's threads
//! panics.
#![no_std]
#![cfg_attr(target_os = "cuda", feature(repr_simd))]

pub mod async_copy;
pub mod atomic;
pub mod bits;
pub mod block;
pub mod fast;
pub mod grid;
mod half2;
pub mod hopper;
pub mod memory;
pub mod mma;
pub mod random;
mod real;
#[doc(hidden)]
pub mod shared;
pub mod texture;
mod unroll;
pub mod warp;

pub use half2::Half2;
pub use real::{Real, fma};
pub use unroll::{Unroll, Unrolled, array_from_fn};
