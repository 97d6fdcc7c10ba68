//! Launch bounds, unrolling, fusing and read-only loads: what shows in the PTX more than in results.

use crate::{THREADS, emit, tid};
use core::sync::atomic::{AtomicU32, Ordering};
use cuda_std::kernel;
use support::{Unroll, memory::load_read_only};

/// Has a loop too long for LLVM to unroll unasked, and one so short that it would.
#[kernel(max_threads = THREADS, min_blocks = 3)]
pub unsafe fn unrolled(input: &[u32], out: *mut u32) {
    let mut hash = tid() as u32;
    for i in (0..300).unroll() {
        hash = hash.rotate_left(5) ^ input.get_unchecked(i);
    }
    for i in (0..4).unroll_by::<1>() {
        out.add(4 * tid() + i).write_volatile(hash);
    }
}

/// One expression that may fuse, and one that has nothing to fuse with.
#[kernel]
pub unsafe fn fused(a: f32, b: f32, c: f32, out: *mut f32) {
    emit(out, [a * b + c, a + b]);
}

/// Reads a raw pointer through the read-only cache, in each width.
#[kernel]
pub unsafe fn read_only(input: *const u64, out: *mut u64) {
    let mine = input.add(tid());
    let [low, high] = load_read_only(mine.cast::<[u32; 2]>());
    let (byte, half) = (load_read_only(mine.cast::<u8>()), load_read_only(mine.cast::<u16>()));
    emit(
        out,
        [byte.into(), half.into(), u64::from(high) << 32 | u64::from(low), load_read_only(mine)],
    );
}

/// A slice of atomics is shared, but is not read-only. Only its PTX is of interest.
#[kernel]
pub unsafe fn not_read_only(cells: &[core::cell::Cell<u32>], counters: &[AtomicU32]) {
    counters[0].fetch_add(cells[tid()].get(), Ordering::Relaxed);
}
