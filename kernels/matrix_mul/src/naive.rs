//! Step 1: each thread computes one element of C, straight from global memory.
//!
//! Every multiply-add needs two loads, so the kernel is memory-bound: the arithmetic units mostly wait.
#![forbid(unsafe_code)]

use crate::{Shape, Tile};
use support::{Output2d, View2d, kernel};

/// A warp takes 32 neighbouring columns, so that its loads from B are coalesced.
pub const TILE: Tile = Tile { rows: 8, columns: 32, threads: 256, shared_bytes: 0 };

/// Computes C = A x B, on a two-dimensional grid that covers C.
#[kernel(block = (TILE.columns, TILE.rows))]
pub fn naive(a: &[f32], b: &[f32], c: Output2d<f32>, shape: Shape) {
    let a = View2d::new(a, c.rows(), shape.k);
    let b = View2d::new(b, shape.k, c.columns());
    if let Some(((row, column), c)) = c.own() {
        *c = a.row(row).iter().enumerate().map(|(i, a)| a * b[(i, column)]).sum();
    }
}
