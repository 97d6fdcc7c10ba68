//! The kernel of `template`. Replace it with your own.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::thread;
use support::{Output, dynamic_shared_cells, kernel};

/// Reverses each block's part of `input`, and multiplies it by `scale`.
#[kernel(shared_bytes_per_thread = size_of::<f32>())]
pub fn reverse_and_scale(input: &[f32], scale: f32, output: Output<f32>) {
    let staged = dynamic_shared_cells::<f32>();
    let (tid, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let start = thread::block_idx_x() as usize * threads;
    let count = threads.min(input.len().saturating_sub(start)); // the last block may not be full

    if tid < count {
        staged[tid].set(input[start + tid]);
    }
    // A thread reads what another wrote, so all must have written. Every thread of the block has to
    // reach a barrier, which is why it stands outside the `if`.
    thread::sync_threads();
    if let Some((_, output)) = output.own() {
        *output = scale * staged[count - 1 - tid].get();
    }
}
