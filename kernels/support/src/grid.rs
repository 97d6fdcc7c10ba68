//! A thread's place in a one-dimensional grid. `cuda_std::thread::index_1d` wraps at 2^32.

use cuda_std::thread;

/// This thread's number in the grid.
#[inline(always)]
pub fn thread_index() -> u64 {
    u64::from(thread::block_idx_x()) * u64::from(thread::block_dim_x())
        + u64::from(thread::thread_idx_x())
}

/// How many threads the grid has: the step of a grid-stride loop.
#[inline(always)]
pub fn thread_count() -> u64 {
    u64::from(thread::grid_dim_x()) * u64::from(thread::block_dim_x())
}
