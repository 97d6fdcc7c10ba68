//! The kernel of `FDTD3d`.
#![no_std]

use cuda_std::{address_space, kernel, thread};
use support::{Unroll, shared};

/// The largest radius.
pub const MAX_RADIUS: usize = 10;
#[doc(hidden)]
pub const MOST_RADIUS: usize = MAX_RADIUS;
/// A block's x, and its largest y.
pub const BLOCK: (usize, usize) = (32, 16);
/// How many layers a block goes through.
pub const LAYERS: usize = 64;

/// The weight of a cell itself, and then of the six at each distance from it. All the threads of a warp
/// want the same one at the same time, which constant memory serves as one broadcast.
#[address_space(constant)]
static mut WEIGHTS: [f32; MAX_RADIUS + 1] = [0.0; MAX_RADIUS + 1];

/// Sets each cell to the weighted sum of those within `RADIUS` along each axis. Outside there are zeros.
///
/// A block walks along z. Its neighbours in x and y are in shared memory, and each thread keeps those in
/// z in its own registers, so a cell is read from global memory little more than once.
///
/// # Safety
/// Both arrays have this `size`, with x changing fastest. A block is as wide as [`BLOCK`], no higher,
/// and at least `RADIUS` high. The grid covers the volume with such blocks and [`LAYERS`].
#[kernel(max_threads = BLOCK.0 * BLOCK.1, instances(<1>, <2>, <3>, <4>, <5>, <6>, <7>, <8>, <9>, <10>))]
pub unsafe fn step<const RADIUS: usize>(input: &[f32], output: *mut f32, size: [u32; 3]) {
    const PITCH: usize = BLOCK.0 + 2 * MAX_RADIUS;
    let layer = shared!([f32; PITCH * (BLOCK.1 + 2 * MAX_RADIUS)]).cast::<f32>();
    let (i, j) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let rows = thread::block_dim_y() as usize;
    let (x, y) =
        (thread::block_idx_x() as usize * BLOCK.0 + i, thread::block_idx_y() as usize * rows + j);
    let ([width, height, depth], first) =
        (size.map(|side| side as usize), thread::block_idx_z() as usize * LAYERS);
    // A place before the start has wrapped round, so one test serves both ends.
    let cell = |x: usize, y: usize, z: usize| match x < width && y < height && z < depth {
        // SAFETY: the cell is inside the input.
        true => unsafe { *input.get_unchecked((z * height + y) * width + x) },
        false => 0.0,
    };

    // The cells behind and ahead, nearest first. `ahead` starts with the present one.
    let (mut behind, mut ahead) = ([0.0; RADIUS], [0.0; RADIUS]);
    for d in (0..RADIUS).unroll() {
        (behind[d], ahead[d]) = (cell(x, y, first.wrapping_sub(d + 1)), cell(x, y, first + d));
    }
    for z in (first..depth.min(first + LAYERS)).unroll_by::<1>() {
        let own = ahead[0];
        for d in (0..RADIUS).unroll() {
            ahead[d] = if d + 1 < RADIUS { ahead[d + 1] } else { cell(x, y, z + RADIUS) };
        }
        // SAFETY: the layer has a halo of `MAX_RADIUS`, and each place is one thread's to write.
        // Barriers separate the writes from the reads, and the host sets the weights between
        // launches.
        unsafe {
            let mine = layer.add((j + MAX_RADIUS) * PITCH + i + MAX_RADIUS);
            *mine = own;
            if i < RADIUS {
                (*mine.sub(RADIUS), *mine.add(BLOCK.0)) =
                    (cell(x.wrapping_sub(RADIUS), y, z), cell(x + BLOCK.0, y, z));
            }
            if j < RADIUS {
                *mine.sub(RADIUS * PITCH) = cell(x, y.wrapping_sub(RADIUS), z);
                *mine.add(rows * PITCH) = cell(x, y + rows, z);
            }
            thread::sync_threads();
            let mut sum = WEIGHTS[0] * own;
            for d in (1..RADIUS + 1).unroll() {
                let in_layer =
                    (*mine.sub(d) + *mine.add(d)) + (*mine.sub(d * PITCH) + *mine.add(d * PITCH));
                sum += WEIGHTS[d] * (in_layer + behind[d - 1] + ahead[d - 1]);
            }
            thread::sync_threads();
            if x < width && y < height {
                *output.add((z * height + y) * width + x) = sum;
            }
        }
        for d in (0..RADIUS).rev().unroll() {
            behind[d] = if d > 0 { behind[d - 1] } else { own };
        }
    }
}
