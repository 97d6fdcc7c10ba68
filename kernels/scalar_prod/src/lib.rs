//! The kernel of `scalarProd`.
#![no_std]

use cuda_std::{kernel, thread};
use support::block;

/// Computes the dot product of each `len` elements of `a` with the same ones of `b`.
///
/// A thread for each product would have a warp read 32 far-apart places at a time. With a block for
/// each, it reads 32 neighbours.
///
/// # Safety
/// Each product has a one-dimensional block of whole warps, and a place in `products`.
#[kernel]
pub unsafe fn dot_products(a: &[f32], b: &[f32], len: usize, products: *mut f32) {
    let (vector, me) = (thread::block_idx_x() as usize, thread::thread_idx_x() as usize);
    let (a, b) = (&a[vector * len..][..len], &b[vector * len..][..len]);
    let mut mine = 0.0;
    for i in (me..len).step_by(thread::block_dim_x() as usize) {
        mine += a[i] * b[i];
    }
    // SAFETY: the whole block is here, and the place is its own.
    unsafe {
        let product = block::sum(mine);
        if me == 0 {
            products.add(vector).write(product);
        }
    }
}
