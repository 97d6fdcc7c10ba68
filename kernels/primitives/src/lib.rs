//! The tuned [`sum`], [`scan`] and [`sort`]: the last steps of their samples' ladders, and building
//! blocks for others. The `primitives` crate launches them.
//!
//! Each is memory-bound, so each reads its input as few times as it can, and keeps many reads
//! in flight.
#![no_std]

pub mod scan;
pub mod sort;
pub mod sum;
