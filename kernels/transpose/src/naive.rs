//! Step 1: each thread moves its elements straight across.
//!
//! A warp loads along a row, which is coalesced into one memory transaction. But it stores down a
//! column, which takes 32.

use crate::{Size, THREADS, position};
use support::{DeviceCell, Unroll, View2d, kernel};

/// The side of a block's tile.
pub const SIDE: usize = 32;

/// Transposes a matrix.
#[kernel(block = THREADS)]
pub fn naive(input: &[f32], output: &[DeviceCell<f32>], size: Size) {
    let input = View2d::new(input, size.rows, size.columns);
    let output = View2d::new(output, size.columns, size.rows);
    let (top, left) = size.origin(SIDE);
    for i in (0..SIDE * SIDE / THREADS).unroll() {
        let (y, x) = position(SIDE, i);
        let (row, column) = (top + y, left + x);
        if let Some(&value) = input.get(row, column) {
            output[(column, row)].set(value);
        }
    }
}
