//! The kernel of `simplePrintf`.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

use cuda_std::{kernel, println, thread};

/// Prints a line from each thread, with its block's number and its own.
#[kernel]
pub fn report(value: i32) {
    // A grid and a block have up to three dimensions, of which x changes fastest.
    let block = thread::block_idx_y() * thread::grid_dim_x() + thread::block_idx_x();
    let row = thread::thread_idx_z() * thread::block_dim_y() + thread::thread_idx_y();
    let tid = row * thread::block_dim_x() + thread::thread_idx_x();
    println!("[{}, {}]:\t\tValue is:{}", block, tid, value);
}
