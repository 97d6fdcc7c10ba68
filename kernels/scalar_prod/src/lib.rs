//! The kernel of `scalarProd`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::thread;
use support::{DeviceCell, block, kernel};

/// Has each block compute the dot product of `len` elements of `a` with the same ones of `b`.
///
/// With a thread for each dot product, a warp would read 32 far-apart addresses at a time. With a
/// block for each, it reads 32 neighbours: its loads are coalesced.
#[kernel]
pub fn dot_products(a: &[f32], b: &[f32], len: usize, products: &[DeviceCell<f32>]) {
    let (vector, tid) = (thread::block_idx_x() as usize, thread::thread_idx_x() as usize);
    let (a, b) = (&a[vector * len..][..len], &b[vector * len..][..len]);
    let mut partial_sum = 0.0;
    for i in (tid..len).step_by(thread::block_dim_x() as usize) {
        partial_sum += a[i] * b[i];
    }
    let product = block::reduce(partial_sum, |a, b| a + b);
    if tid == 0 {
        products[vector].set(product);
    }
}
