//! Copies a matrix of any size to the aligned layout that the steps need, and their result back.

use crate::THREADS;
use cuda_std::{kernel, thread};
use support::{
    Unroll, array_from_fn, grid,
    memory::store_vector,
    mma::{Element, Fp8, Sum, Tf32, bf16, f16},
};

/// A padded line is a whole number of chunks of this size, and a thread of [`pad`] writes one.
pub const CHUNK_BYTES: usize = 16;
/// How many elements a thread of [`crop`] copies, so that several loads are in flight.
pub const CROP_ITEMS: usize = 4;

/// Copies lines of `k` elements, and fills each up to a whole chunk with zeros, which change no dot
/// product. Any further lines are all zeros.
///
/// # Safety
/// `to` starts at a multiple of 16 bytes, and has `chunks` chunks. There is a thread for each.
#[kernel(max_threads = THREADS, instances(<f16>, <bf16>, <Tf32>, <Fp8>, <i8>, <f64>))]
pub unsafe fn pad<T: Element>(from: &[T], k: usize, to: *mut T, chunks: usize) {
    let (chunk, per_chunk) = (grid::thread_index() as usize, CHUNK_BYTES / size_of::<T>());
    let per_line = k.div_ceil(per_chunk).max(1);
    let (line, first) = (chunk / per_line, chunk % per_line * per_chunk);
    let mut elements = [T::default(); CHUNK_BYTES];
    for i in (0..per_chunk).unroll() {
        if let Some(&element) = from.get(line * k + first + i).filter(|_| first + i < k) {
            elements[i] = element;
        }
    }
    if chunk < chunks {
        // SAFETY: `elements` is at least a chunk long, and the chunk of `to` is this thread's alone.
        unsafe {
            let words = elements.as_ptr().cast::<[u32; 4]>().read_unaligned();
            store_vector(to.add(chunk * per_chunk).cast(), words);
        }
    }
}

/// Copies rows of `n + 1` elements to rows of `n`.
///
/// # Safety
/// `to` has `len` elements, and `from` as many rows. There is a block of [`THREADS`] threads for each
/// `THREADS * CROP_ITEMS` of those elements.
#[kernel(max_threads = THREADS, instances(<f16>, <bf16>, <Tf32>, <Fp8>, <i8>, <f64>))]
pub unsafe fn crop<T: Element>(from: &[Sum<T>], n: usize, to: *mut Sum<T>, len: usize) {
    let first = thread::block_idx_x() as usize * THREADS * CROP_ITEMS;
    let place = |item: usize| first + item * THREADS + thread::thread_idx_x() as usize;
    let elements: [Sum<T>; CROP_ITEMS] = array_from_fn(|item| {
        let row = place(item) / n.max(1);
        from.get(place(item) + row).copied().unwrap_or_default()
    });
    for item in (0..CROP_ITEMS).unroll() {
        if place(item) < len {
            // SAFETY: the element is inside `to`, and is this thread's alone.
            unsafe { to.add(place(item)).write(elements[item]) };
        }
    }
}
