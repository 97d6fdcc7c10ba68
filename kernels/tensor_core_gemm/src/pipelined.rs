//! Step 3: the copies run two slabs ahead of the arithmetic, asynchronously, with `cp.async`.
//!
//! ```text
//! global memory --cp.async--> shared memory --ldmatrix--> registers --mma.sync--> accumulators
//!              two slabs ahead  three slabs, in turn     one step ahead
//! ```
//!
//! Before Hopper this is as far as the hardware goes. On Hopper, it has about two thirds of the next
//! step's rate.

use crate::{
    Shape, THREADS, Tile,
    patch::{Factors, Patch},
    slab::{self, Copier, STEPS},
};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use support::{
    Unroll, async_copy,
    memory::SharedAddress,
    mma::{Element, Fp8, Sum, Tf32, bf16, f16},
};

const SLABS: usize = 3;

/// The tile that is 128 or 256 `columns` wide. The wider does more with each byte, but its slabs do not
/// fit on every GPU, nor its accumulators in the registers if they are `f64`s.
pub const fn tile(columns: usize) -> Tile {
    slab::tile(columns, SLABS)
}

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with the [`tile`] of `COLUMNS`.
#[kernel(
    max_threads = THREADS,
    instances(
        <f16, 128>, <bf16, 128>, <Tf32, 128>, <Fp8, 128>, <i8, 128>, <f64, 128>,
        <f16, 256>, <bf16, 256>, <Tf32, 256>, <i8, 256>,
    )
)]
pub unsafe fn pipelined<T: Element, const COLUMNS: usize>(
    a: &[T],
    b: &[T],
    c: *mut Sum<T>,
    shape: Shape,
) {
    let shared = dynamic_shared_mem::<u8>();
    let (copier, mut patch) =
        (Copier::<COLUMNS>::new(a, b, shape), Patch::<T, COLUMNS>::new(shared));
    let place = |slab: u32| (slab % SLABS as u32) as usize * slab::tile(COLUMNS, 1).shared_bytes;
    // A slab past the last is all zeros and is never read, which spares the loop a test.
    let start_copies = |slab: u32, part: usize| {
        copier.copy_part(slab, part, |offset, from, is_inside| {
            let to = SharedAddress::of(shared) + place(slab) + offset;
            // SAFETY: the chunk is this thread's, and a barrier has followed the last read of its place.
            unsafe { async_copy::start(to, from, is_inside) }
        });
        if part == STEPS - 1 {
            async_copy::end_group();
        }
    };

    for part in (0..(SLABS - 1) * STEPS).unroll() {
        start_copies((part / STEPS) as u32, part % STEPS);
    }
    let mut pending = Factors::default();
    // SAFETY: the whole block is here. A slab is read after each thread has waited for its own chunks
    // of it, and has then reached the barrier.
    unsafe {
        for slab in (0..copier.slabs()).unroll_by::<1>() {
            async_copy::wait::<{ SLABS - 2 }>();
            thread::sync_threads();
            // The arithmetic runs one step behind the reads, so that it hides their latency.
            for step in (0..STEPS).unroll() {
                let next = patch.read(place(slab), step);
                start_copies(slab + SLABS as u32 - 1, step);
                patch.multiply(&pending);
                pending = next;
            }
        }
        patch.multiply(&pending);
        async_copy::wait::<0>();
        patch.finish(c, shape);
    }
}
