//! Step 2, the SDK's main kernel: a block copies a slab of A and B to shared memory, and each warp
//! computes a 64 x 32 patch from it.
//!
//! Six reads now feed sixteen tensor-core instructions. But while a block copies, it computes nothing.

use crate::{
    Shape, THREADS, Tile,
    patch::Patch,
    slab::{self, Copier, STEPS},
};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use support::{
    Unroll,
    memory::{load_vector, store_vector},
    mma::{Element, Fp8, Sum, Tf32, bf16, f16},
};

const COLUMNS: usize = 128;

/// One slab.
pub const TILE: Tile = slab::tile(COLUMNS, 1);

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with [`TILE`].
#[kernel(max_threads = THREADS, instances(<f16>, <bf16>, <Tf32>, <Fp8>, <i8>, <f64>))]
pub unsafe fn staged<T: Element>(a: &[T], b: &[T], c: *mut Sum<T>, shape: Shape) {
    let shared = dynamic_shared_mem::<u8>();
    let (copier, mut patch) =
        (Copier::<COLUMNS>::new(a, b, shape), Patch::<T, COLUMNS>::new(shared));
    // SAFETY: each chunk of the slab is one thread's, and barriers separate the writes from the
    // reads.
    unsafe {
        for slab in (0..copier.slabs()).unroll_by::<1>() {
            for part in (0..STEPS).unroll() {
                copier.copy_part(slab, part, |offset, from, is_inside| {
                    let chunk: [u32; 4] = if is_inside { load_vector(from.cast()) } else { [0; 4] };
                    store_vector(shared.add(offset).cast(), chunk);
                });
            }
            thread::sync_threads(); // the slab is complete
            for step in (0..STEPS).unroll() {
                patch.multiply(&patch.read(0, step));
            }
            thread::sync_threads(); // everyone has read it, so it can be overwritten
        }
        patch.finish(c, shape);
    }
}
