//! The kernels of `MC_EstimatePi`: count the points of the unit square that lie in the unit circle.
//!
//! A point depends only on the seed and its own number, never on the thread that makes it. So every
//! launch shape gives the same count, and the host can recount any part.
//!
//! # The launch contract
//!
//! The launch is one-dimensional. Its blocks and its grid are powers of two, and a block has at
//! least 32 threads. The grid has fewer than 2^32.
#![no_std]

mod points;

pub use points::{Points, Pseudo, Quasi, Span};

use cuda_std::{kernel, thread};
use support::{
    Real, atomic, block, fma, grid,
    memory::{load_vector, store_vector},
};

/// Whether x² + y² < 1.
#[inline(always)]
pub fn is_inside<T: Real>([x, y]: [T; 2]) -> bool {
    // The fusing is spelled out so that the host rounds the same way. Taking the 1 off first leaves
    // a number near zero, whose sign no rounding can change.
    let beyond: f64 = fma(x, x, fma(y, y, T::from(-1.0))).into();
    // A count adds the sign bit in one instruction, and a comparison takes two. A sum that cancels
    // is +0, so this is `beyond < 0`.
    beyond.is_sign_negative()
}

/// "Inline": makes each point in registers, tests it and forgets it.
///
/// # Safety
/// The crate's launch contract. `hits` must point to a counter.
#[kernel(instances(<Pseudo, f32>, <Pseudo, f64>, <Quasi, f32>, <Quasi, f64>))]
pub unsafe fn count_inline<P: Points, T: Real>(source: P, span: Span, hits: *mut u64) {
    let mut mine = 0;
    source.for_my_share::<T>(span, |_, point| mine += u32::from(is_inside(point)));
    // SAFETY: the same contract.
    unsafe { add_up(mine, hits) }
}

/// "Batch", first half: writes the points to memory, as a library's generator would.
///
/// # Safety
/// The crate's launch contract. `points` must be aligned to 16 bytes and have room for the span.
#[kernel(instances(<Pseudo, f32>, <Pseudo, f64>, <Quasi, f32>, <Quasi, f64>))]
pub unsafe fn generate<P: Points, T: Real>(source: P, span: Span, points: *mut [T; 2]) {
    source.for_my_share::<T>(span, |place, point| {
        // SAFETY: the place is in the span, and in no other thread's share.
        unsafe { store_vector(points.add(place as usize).cast(), point) }
    });
}

/// "Batch", second half: reads the points back and tests them.
///
/// # Safety
/// The crate's launch contract. `points` must be aligned to 16 bytes, and `hits` point to a counter.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn count_batch<T: Real>(points: &[[T; 2]], hits: *mut u64) {
    let (mut mine, mut i) = (0, grid::thread_index() as usize);
    while i < points.len() {
        // SAFETY: each point is aligned to its own size.
        mine += u32::from(is_inside(unsafe { load_vector(points[i].as_ptr()) }));
        i += grid::thread_count() as usize;
    }
    // SAFETY: the same contract.
    unsafe { add_up(mine, hits) }
}

/// Adds every thread's count to `total`. Summing within the block first leaves one atomic a block.
#[inline(always)]
unsafe fn add_up(mine: u32, total: *mut u64) {
    // SAFETY: the whole block gets here, and `total` is only ever added to.
    unsafe {
        let of_block = block::sum(u64::from(mine));
        if thread::thread_idx_x() == 0 {
            atomic::add(total, of_block);
        }
    }
}
