//! A sum in one launch.
//!
//! Each thread reads 16 bytes to an instruction, and starts several reads before it waits for the
//! first. The block that finishes last adds up all the blocks' sums, always in the same order, so a
//! floating-point result is the same on every run.

use core::ops::Add;
use cuda_std::{kernel, thread};
use cust_core::DeviceCopy;
use support::{Unroll, block, memory::load_array, warp::Shuffle};

/// The threads of a block.
pub const THREADS: usize = 512;
/// How many quads, of four numbers, a thread reads at a time.
const QUADS: usize = 4;
/// How many numbers a block reads at a time.
pub const TILE: usize = THREADS * QUADS * 4;

/// A number that can be summed: `i32`, `f32` or `f64`.
pub trait Summand: DeviceCopy + Shuffle + Default + Add<Output = Self> {
    /// Whether this crate has an instance of the kernels for it.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;
}

impl Summand for i32 {
    const IS_BUILT_IN: bool = true;
}
impl Summand for f32 {
    const IS_BUILT_IN: bool = true;
}
impl Summand for f64 {
    const IS_BUILT_IN: bool = true;
}

/// Writes the sum of `values` to `total`.
///
/// # Safety
/// Blocks have [`THREADS`] threads, and `block_sums` has room for a number from each. `values` starts
/// at a multiple of 16 bytes. `finished` is 0, and is left so.
#[kernel(max_threads = THREADS, instances(<i32>, <f32>, <f64>))]
pub unsafe fn sum<T: Summand>(values: &[T], block_sums: *mut T, finished: *mut u32, total: *mut T) {
    let tid = thread::thread_idx_x() as usize;
    let (block, blocks) = (thread::block_idx_x() as usize, thread::grid_dim_x() as usize);
    let whole_tiles = values.len() / TILE;

    let mut mine = T::default();
    for tile in (block..whole_tiles).step_by(blocks).unroll_by::<1>() {
        for quad in (0..QUADS).unroll() {
            let at = tile * TILE + (quad * THREADS + tid) * 4;
            // SAFETY: the quad is inside a whole tile, at a multiple of 16 bytes.
            let [a, b, c, d] = unsafe { load_array(values.as_ptr().add(at)) };
            mine = mine + ((a + b) + (c + d));
        }
    }
    let rest = whole_tiles * TILE + block * THREADS + tid..values.len();
    for at in rest.step_by(blocks * THREADS).unroll_by::<1>() {
        mine = mine + values[at];
    }

    // SAFETY: all threads take the same path. Each block writes its own sum, and the fences make it
    // visible to whichever block takes the last ticket.
    unsafe {
        let of_block = block::sum(mine);
        if tid == 0 {
            block_sums.add(block).write(of_block);
            thread::device_fence();
        }
        if block::ticket(finished) as usize == blocks - 1 {
            thread::device_fence();
            let add = |sum, block| sum + block_sums.add(block).read_volatile();
            let mine = (tid..blocks).step_by(THREADS).unroll_by::<1>().fold(T::default(), add);
            let of_grid = block::sum(mine);
            if tid == 0 {
                total.write(of_grid);
                finished.write(0);
            }
        }
    }
}
