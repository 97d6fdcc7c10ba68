//! Races in global memory, between threads and between blocks.

use crate::{bid, tid};
use core::sync::atomic::Ordering::Relaxed;
use cuda_std::{atomic::mid, kernel, thread};
use support::{atomic, grid};

/// Counts its threads without an atomic.
#[kernel]
pub unsafe fn count(is_fixed: bool, out: *mut u32) {
    if is_fixed {
        atomic::add(out, 1);
    } else {
        *out += 1; // mistake: count-in-blocks, count-in-a-block, count-in-a-warp
    }
}

/// Forgets the block in its index.
#[kernel]
pub unsafe fn forgotten_block_index(is_fixed: bool, out: *mut u32) {
    let i = if is_fixed { thread::index_1d() as usize } else { tid() };
    *out.add(i) = 1 + bid() as u32; // mistake: forgotten-block-index
}

/// Overwrites an element that its neighbour may not have read yet.
#[kernel]
pub unsafe fn shift_in_place(is_fixed: bool, out: *mut u32) {
    let next = *out.add(tid() + 1); // mistake: shift-in-place
    if is_fixed {
        thread::sync_threads();
    }
    *out.add(tid()) = next + 1; // mistake: shift-in-place
}

/// Counts on `sync_threads` to order the blocks too.
#[kernel]
pub unsafe fn stencil_in_place(is_fixed: bool, out: *mut u32) {
    let (i, from) = (thread::index_1d() as usize, if is_fixed { out.add(512) } else { out });
    let next = *from.add(i + 1); // mistake: stencil-in-place
    thread::sync_threads();
    *out.add(i) = next + 1; // mistake: stencil-in-place
}

/// Hands values to another warp through global memory.
#[kernel]
pub unsafe fn exchange_without_barrier(is_fixed: bool, out: *mut u32) {
    *out.add(64 + tid()) = tid() as u32; // mistake: exchange-without-barrier
    if is_fixed {
        thread::sync_threads();
    }
    *out.add(tid()) = *out.add(127 - tid()); // mistake: exchange-without-barrier
}

/// Has one block read a counter that the others are still adding to.
#[kernel]
pub unsafe fn plain_read_of_a_counter(is_fixed: bool, out: *mut u32) {
    if bid() > 0 {
        atomic::add(out, 1); // mistake: plain-read-of-a-counter
    } else if is_fixed {
        *out.add(1) = atomic::load(out);
    } else {
        *out.add(1) = *out; // mistake: plain-read-of-a-counter
    }
}

/// Clears its accumulator in the launch that adds to it.
#[kernel]
pub unsafe fn reset_in_the_kernel(is_fixed: bool, out: *mut u32) {
    if !is_fixed && thread::index_1d() == 0 {
        *out = 0; // mistake: reset-in-the-kernel
    }
    thread::sync_threads();
    atomic::add(out, 1); // mistake: reset-in-the-kernel
}

/// Shares a counter between blocks, with atomics that hold only within one.
#[kernel]
pub unsafe fn atomic_of_block_scope(is_fixed: bool, out: *mut u32) {
    let counter = if is_fixed { out.add(bid()) } else { out };
    mid::atomic_fetch_add_u32_block(counter, Relaxed, 1); // mistake: atomic-of-block-scope
}

/// Sets its byte of a word by rewriting the word.
#[kernel]
pub unsafe fn bytes_of_a_word(is_fixed: bool, out: *mut u32) {
    if is_fixed || bid() > 0 {
        *out.cast::<u8>().add(bid()) = 1; // mistake: bytes-of-a-word
    } else {
        *out = core::hint::black_box(1); // mistake: bytes-of-a-word
    }
}

/// Reads the other block's result with no barrier for the grid.
#[kernel]
pub unsafe fn missing_grid_barrier(is_fixed: bool, out: *mut u32) {
    let i = thread::index_1d() as usize;
    *out.add(128 + i) = i as u32; // mistake: missing-grid-barrier
    if is_fixed {
        grid::sync(out.add(512));
    }
    *out.add(i) = *out.add(255 - i); // mistake: missing-grid-barrier
}
