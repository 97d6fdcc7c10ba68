//! Step 2, the SDK's algorithm: a block copies square tiles of A and B to shared memory.
//!
//! Each number now comes from global memory once for 32 uses. But a multiply-add still needs two
//! loads, from shared memory, and that becomes the limit.
#![forbid(unsafe_code)]

use crate::{Shape, Tile};
use cuda_std::thread;
use support::{Output2d, Unroll, View2d, kernel, shared_cells};

pub(crate) const SIDE: usize = 32;

/// One thread for each element.
pub const TILE: Tile = Tile { rows: SIDE, columns: SIDE, threads: SIDE * SIDE, shared_bytes: 0 };

/// Computes C = A x B, on a two-dimensional grid that covers C.
// No `min_blocks`: a GeForce's multiprocessor holds only one block of this size. Where two fit, so
// that one computes while the other waits for its tiles, ptxas leaves them the registers anyway.
#[kernel(block = (SIDE, SIDE))]
pub fn tiled(a: &[f32], b: &[f32], c: Output2d<f32>, shape: Shape) {
    let a = View2d::new(a, c.rows(), shape.k);
    let b = View2d::new(b, shape.k, c.columns());
    let (a_tile, b_tile) = (shared_cells!([[f32; SIDE]; SIDE]), shared_cells!([[f32; SIDE]; SIDE]));
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let row = thread::block_idx_y() as usize * SIDE + y;
    let column = thread::block_idx_x() as usize * SIDE + x;

    let mut sum = 0.0;
    for start in (0..shape.k).step_by(SIDE) {
        // Beyond a matrix's edges there are zeros, which add nothing, so a tile may overhang.
        a_tile[y][x].set(a.get(row, start + x).copied().unwrap_or(0.0));
        b_tile[y][x].set(b.get(start + y, column).copied().unwrap_or(0.0));
        thread::sync_threads(); // the tiles are complete
        for i in (0..SIDE).unroll() {
            sum += a_tile[y][i].get() * b_tile[i][x].get();
        }
        thread::sync_threads(); // everyone has read them, so they can be overwritten
    }
    if let Some((_, c)) = c.own() {
        *c = sum;
    }
}
