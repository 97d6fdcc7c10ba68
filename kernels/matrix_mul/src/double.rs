//! The same steps for `f64`.

use crate::{
    Shape, naive, register_tiles, tiled,
    tuned::{self, Small, Square, Tiling},
};
use cuda_std::kernel;

/// [`naive::naive`] for `f64`.
///
/// # Safety
/// The same.
#[kernel]
pub unsafe fn naive_f64(a: &[f64], b: &[f64], c: *mut f64, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { naive::multiply(a, b, c, shape) }
}

/// [`tiled::tiled`] for `f64`.
///
/// # Safety
/// The same.
#[kernel(max_threads = tiled::TILE.threads)]
pub unsafe fn tiled_f64(a: &[f64], b: &[f64], c: *mut f64, shape: Shape) {
    // SAFETY: as the caller promises.
    unsafe { tiled::multiply(a, b, c, shape) }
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
