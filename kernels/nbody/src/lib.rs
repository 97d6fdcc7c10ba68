//! The kernels of `nbody`.
#![no_std]

use cuda_std::{address_space, kernel, shared::dynamic_shared_mem, thread};
use cust_core::DeviceCopy;
use support::{
    Real, Unroll, array_from_fn, fast, fma, grid,
    memory::{load_array, store_array},
};

/// Bodies are blurred over about this distance, so that a near miss gives no endless force.
pub const SOFTENING: f32 = 0.1;
/// How many bodies a thread moves. Each body that it reads from shared memory then serves them all.
pub const BODIES: usize = 4;
/// How many of the others one turn of the inner loop takes.
const AT_ONCE: usize = 16;

/// The first body that a launch computes, and the one past its last. The host narrows it to share the
/// bodies among devices, and to cut up long work on a card with the display watchdog.
#[address_space(constant)]
static mut SPAN: [u32; 2] = [0, u32::MAX];

/// x, y, z and the mass; or for a velocity, x, y, z and a zero. Four numbers move with one instruction.
pub type Vector<T> = [T; 4];

/// `f32` or `f64`.
pub trait Number: Real {
    /// 1 / √self.
    fn rsqrt(self) -> Self;
}

impl Number for f32 {
    #[inline(always)]
    fn rsqrt(self) -> Self {
        fast::rsqrt(self)
    }
}

impl Number for f64 {
    /// Two of Newton's steps take the `f32` estimate to full precision.
    #[inline(always)]
    fn rsqrt(self) -> Self {
        let improve = |root: f64| fma(fma(-0.5 * self * root, root, 0.5), root, root);
        improve(improve(fast::rsqrt(self as f32).into()))
    }
}

/// One step of the leapfrog method: the forces act for the time `kick`, and then the bodies move for
/// the time `drift`.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Step {
    /// For the velocities.
    pub kick: f32,
    /// For the positions.
    pub drift: f32,
}

/// The way from one body to another, and one over its softened length.
#[inline(always)]
fn between<T: Number>(from: Vector<T>, to: Vector<T>) -> ([T; 3], T) {
    let way: [T; 3] = array_from_fn(|axis| to[axis] - from[axis]);
    let square = fma(
        way[0],
        way[0],
        fma(way[1], way[1], fma(way[2], way[2], (SOFTENING * SOFTENING).into())),
    );
    (way, square.rsqrt())
}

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
    let (me, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    // SAFETY: the host sets it between launches.
    let first = unsafe { SPAN[0] } as usize;
    let index = |i: usize| first + (thread::block_idx_x() as usize * BODIES + i) * threads + me;
    // Past the end there are bodies of no mass, which pull nothing.
    let read = |at: usize| match bodies.get(at) {
        // SAFETY: a body is aligned.
        Some(body) => unsafe { load_array(body.as_ptr()) },
        None => Vector::default(),
    };
    // These are read a number at a time. One wide read would put each x in the same bank of registers as
    // the x that is subtracted from it, and the subtraction would take two cycles.
    let mine: [Vector<T>; BODIES] =
        array_from_fn(|i| bodies.get(index(i)).copied().unwrap_or_default());
    let mut pulls = [[T::default(); 3]; BODIES];

    // The block goes through all the bodies a tile at a time, and reads each from global memory once.
    let tile = dynamic_shared_mem::<Vector<T>>();
    let mut next = read(me);
    for start in (0..bodies.len()).step_by(threads) {
        // SAFETY: each thread writes its own place, and barriers part the writes from the reads.
        unsafe { store_array(tile.add(me).cast(), next) };
        thread::sync_threads();
        next = read(start + threads + me); // which arrives while this tile is worked on
        for first in (0..threads / AT_ONCE).unroll_by::<1>() {
            for other in (0..AT_ONCE).unroll() {
                // SAFETY: as above.
                let other: Vector<T> =
                    unsafe { load_array(tile.add(AT_ONCE * first).add(other).cast()) };
                for i in (0..BODIES).unroll() {
                    let (way, inverse) = between(mine[i], other);
                    let strength = (other[3] * inverse) * (inverse * inverse);
                    pulls[i] = array_from_fn(|axis| fma(way[axis], strength, pulls[i][axis]));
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
            *body = mine[i];
            for axis in (0..3).unroll() {
                velocity[axis] += pulls[i][axis] * step.kick.into();
                body[axis] += velocity[axis] * step.drift.into();
            }
        }
    }
}

/// Writes the gravitational potential that the other bodies make at each one.
///
/// # Safety
/// The launch is one-dimensional, and `potentials` is as long as `bodies`.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn potential<T: Number>(bodies: &[Vector<T>], potentials: *mut T) {
    // SAFETY: the host sets it between launches.
    let [start, end] = unsafe { SPAN }.map(|it| it as usize);
    for at in grid::stride(end.min(bodies.len()) - start).map(|at| start + at) {
        // Summed in parts, so that small terms are not lost beside a large total.
        let part = |others: &[Vector<T>]| {
            others
                .iter()
                .fold(T::default(), |sum, &other| fma(other[3], between(bodies[at], other).1, sum))
        };
        let all = bodies.chunks(1024).fold(T::default(), |sum, others| sum + part(others));
        // SAFETY: the place is this thread's alone. A body is not one of its own others.
        unsafe { potentials.add(at).write(part(&bodies[at..=at]) - all) };
    }
}
