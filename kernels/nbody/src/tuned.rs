//! Step 2: each thread moves several bodies, and the next tile is prefetched.
//!
//! The textbook kernel makes one load from shared memory for each interaction. Here a load serves four,
//! whose arithmetic is independent, so there is instruction-level parallelism too. It has raw pointers
//! for the sake of 16-byte loads.

use crate::{Number, SPAN, Step, Vector, between};
use cuda_std::{shared::dynamic_shared_mem, thread};
use support::{
    Unroll, array_from_fn, fma, kernel,
    memory::{load_array, store_array},
};

/// How many bodies a thread moves. Each body that it reads from shared memory then serves them all.
pub const BODIES: usize = 4;
/// How many of the others one turn of the inner loop takes.
const AT_ONCE: usize = 16;

/// Takes a step. Positions go to a second array, because other blocks still need the old ones.
///
/// # Safety
/// The launch is one-dimensional, of whole warps, with a thread for each [`BODIES`] of the `SPAN`, and a
/// `Vector` of dynamic shared memory for each thread. Its last block may move bodies past the span.
/// The arrays have one length, and start at multiples of 16 bytes.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn advance<T: Number>(
    bodies: &[Vector<T>],
    moved: *mut Vector<T>,
    velocities: *mut Vector<T>,
    step: Step,
) {
    let (tid, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let first = SPAN.get()[0] as usize;
    let index = |i: usize| first + (thread::block_idx_x() as usize * BODIES + i) * threads + tid;
    // Past the end there are bodies of no mass, which attract nothing.
    let read = |at: usize| match bodies.get(at) {
        // SAFETY: a body is aligned.
        Some(body) => unsafe { load_array(body.as_ptr()) },
        None => Vector::default(),
    };
    // These are read a number at a time. One wide read would put each x in the same register bank
    // as the x that is subtracted from it, and with that bank conflict the subtraction would take
    // two cycles.
    let own: [Vector<T>; BODIES] =
        array_from_fn(|i| bodies.get(index(i)).copied().unwrap_or_default());
    let mut accelerations = [[T::default(); 3]; BODIES];

    // The block goes through all the bodies a tile at a time, and reads each from global memory once.
    let tile = dynamic_shared_mem::<Vector<T>>();
    let mut next = read(tid);
    for start in (0..bodies.len()).step_by(threads) {
        // SAFETY: each thread writes its own place, and barriers separate the writes from the reads.
        unsafe { store_array(tile.add(tid).cast(), next) };
        thread::sync_threads();
        next = read(start + threads + tid); // which arrives while this tile is worked on
        for first in (0..threads / AT_ONCE).unroll_by::<1>() {
            for other in (0..AT_ONCE).unroll() {
                // SAFETY: as above.
                let other: Vector<T> =
                    unsafe { load_array(tile.add(AT_ONCE * first).add(other).cast()) };
                for i in (0..BODIES).unroll() {
                    let (delta, inverse) = between(own[i], other);
                    let strength = (other[3] * inverse) * (inverse * inverse);
                    accelerations[i] =
                        array_from_fn(|axis| fma(delta[axis], strength, accelerations[i][axis]));
                }
            }
        }
        thread::sync_threads();
    }

    for i in (0..BODIES).unroll() {
        if index(i) < bodies.len() {
            // SAFETY: the body is this thread's alone.
            let (velocity, body) =
                unsafe { (&mut *velocities.add(index(i)), &mut *moved.add(index(i))) };
            *body = own[i];
            for axis in (0..3).unroll() {
                velocity[axis] += accelerations[i][axis] * step.kick.into();
                body[axis] += velocity[axis] * step.drift.into();
            }
        }
    }
}
