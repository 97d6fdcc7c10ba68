//! The kernel of `template`. Replace it with your own.
#![no_std]

use cuda_std::{kernel, shared::dynamic_shared_mem, thread};

/// Reverses each block's part of `input`, and multiplies it by `scale`.
///
/// # Safety
/// `output` must have room for `input.len()` elements. The launch must be one-dimensional, have no
/// block beyond the input, and give each thread an `f32` of dynamic shared memory.
#[kernel]
pub unsafe fn reverse_and_scale(input: &[f32], scale: f32, output: *mut f32) {
    let staged = dynamic_shared_mem::<f32>();
    let (me, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let start = thread::block_idx_x() as usize * threads;
    let count = threads.min(input.len() - start); // the last block may not be full

    if me < count {
        // SAFETY: each thread writes its own slot.
        unsafe { staged.add(me).write(input[start + me]) };
    }
    // A thread reads what another wrote, so all must have written. Every thread of the block has to
    // reach a barrier, which is why it stands outside the `if`.
    thread::sync_threads();
    if me < count {
        // SAFETY: the first `count` slots are written, and no other thread has this output.
        unsafe { output.add(start + me).write(scale * staged.add(count - 1 - me).read()) };
    }
}
