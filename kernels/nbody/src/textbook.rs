//! Step 1, the textbook kernel: a thread for each body, and tiles of bodies in shared memory.
//!
//! All the threads of a block need every body. So each loads one of a tile, and then all read the whole
//! tile, each read being a broadcast. That makes the kernel compute-bound.
#![forbid(unsafe_code)]

use crate::{Number, Step, Vector, between};
use cuda_std::thread;
use support::{Output, dynamic_shared_cells, grid, kernel};

/// Takes a step for the bodies from `first` on, whose new positions and velocities the outputs hold.
/// Positions go to a second array, because other blocks still need the old ones.
#[kernel(shared_bytes_per_thread = size_of::<Vector<T>>(), instances(<f32>, <f64>))]
pub fn textbook<T: Number>(
    bodies: &[Vector<T>],
    first: usize,
    moved: Output<Vector<T>>,
    velocities: Output<Vector<T>>,
    step: Step,
) {
    let (tid, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let tile = &dynamic_shared_cells::<Vector<T>>()[..threads];
    // Past the end there are bodies of no mass, which attract nothing.
    let body = |i: usize| bodies.get(i).copied().unwrap_or_default();
    let own = body(first + grid::thread_index() as usize);

    let mut acceleration = [T::default(); 3];
    for start in (0..bodies.len()).step_by(threads) {
        tile[tid].set(body(start + tid));
        thread::sync_threads(); // the tile is complete
        for other in tile {
            // Newton's law: the mass times the displacement, over the distance cubed.
            let other = other.get();
            let (delta, inverse) = between(own, other);
            let strength = other[3] * inverse * inverse * inverse;
            for axis in 0..3 {
                acceleration[axis] += delta[axis] * strength;
            }
        }
        thread::sync_threads(); // everyone has read it, so it can be overwritten
    }

    if let (Some((_, position)), Some((_, velocity))) = (moved.own(), velocities.own()) {
        *position = own;
        for axis in 0..3 {
            velocity[axis] += acceleration[axis] * step.kick.into();
            position[axis] += velocity[axis] * step.drift.into();
        }
    }
}
