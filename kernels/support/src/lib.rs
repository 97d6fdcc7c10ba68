//! What `cuda_std` lacks, starting with what makes a kernel safe: [`Output`], [`DeviceCell`],
//! [`shared_cells!`] and [`View2d`]. Inline PTX and nightly features stay in here, behind typed
//! functions.
//!
//! Everything also builds for the host. What makes sense there works; what needs a GPU's threads
//! panics.
#![no_std]
#![cfg_attr(target_os = "cuda", feature(repr_simd))]

pub mod async_copy;
pub mod atomic;
pub mod attention;
pub mod barrier;
pub mod bits;
pub mod block;
mod cell;
pub mod child;
mod complex;
mod constant;
pub mod fast;
mod fp8;
pub mod graph;
pub mod grid;
pub mod group;
mod half2;
pub mod hopper;
pub mod memory;
pub mod mma;
mod output;
pub mod random;
mod real;
pub mod row;
#[doc(hidden)]
pub mod shared;
mod shuffle;
pub mod texture;
mod unroll;
mod view;
pub mod warp;

use cuda_std_macros::gpu_only;

pub use bytemuck::Pod;
pub use cell::DeviceCell;
pub use complex::Complex;
pub use constant::Constant;
pub use cuda_std_macros::{address_space, kernel};
pub use half2::Half2;
pub use output::{Output, Output2d};
pub use real::{Real, fma};
pub use shared::dynamic_shared_cells;
pub use unroll::{Unroll, Unrolled, array_from_fn};
pub use view::View2d;
