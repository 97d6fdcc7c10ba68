//! The same steps for `f64`. The first two repeat their code, so that the `f32` ones need no generics.

use crate::{
    Shape, naive, register_tiles,
    tiled::SIDE,
    tuned::{self, Small, Square, Tiling},
};
use cuda_std::thread;
use support::{Output2d, Unroll, View2d, kernel, shared_cells};

/// [`naive::naive`] for `f64`.
#[kernel(block = (naive::TILE.columns, naive::TILE.rows))]
pub fn naive_f64(a: &[f64], b: &[f64], c: Output2d<f64>, shape: Shape) {
    let a = View2d::new(a, c.rows(), shape.k);
    let b = View2d::new(b, shape.k, c.columns());
    if let Some(((row, column), c)) = c.own() {
        *c = a.row(row).iter().enumerate().map(|(i, a)| a * b[(i, column)]).sum();
    }
}

/// [`tiled`](crate::tiled::tiled) for `f64`.
#[kernel(block = (SIDE, SIDE))]
pub fn tiled_f64(a: &[f64], b: &[f64], c: Output2d<f64>, shape: Shape) {
    let a = View2d::new(a, c.rows(), shape.k);
    let b = View2d::new(b, shape.k, c.columns());
    let (a_tile, b_tile) = (shared_cells!([[f64; SIDE]; SIDE]), shared_cells!([[f64; SIDE]; SIDE]));
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let row = thread::block_idx_y() as usize * SIDE + y;
    let column = thread::block_idx_x() as usize * SIDE + x;

    let mut sum = 0.0;
    for start in (0..shape.k).step_by(SIDE) {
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

/// [`register_tiles::register_tiles`] for `f64`.
///
/// # Safety
/// The same.
#[kernel(max_threads = register_tiles::TILE.threads)]
pub unsafe fn register_tiles_f64(a: &[f64], b: &[f64], c: *mut f64, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { register_tiles::multiply(a, b, c, shape) }
}

/// [`tuned::tuned`] for `f64`.
///
/// # Safety
/// The same, with twice the shared memory.
#[kernel(
    max_threads = T::TILE.threads,
    min_blocks = T::BLOCKS,
    instances(<Small, true>, <Square, true>, <Small, false>, <Square, false>)
)]
pub unsafe fn tuned_f64<T: Tiling, const ALIGNED: bool>(
    a: &[f64],
    b: &[f64],
    c: *mut f64,
    shape: Shape,
) {
    // SAFETY: as the caller promises.
    unsafe { tuned::multiply::<f64, T, ALIGNED>(a, b, c, shape) }
}
