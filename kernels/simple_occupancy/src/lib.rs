//! The kernel of `simpleOccupancy`.
#![no_std]

use cuda_std::kernel;
use support::grid;

/// Writes the square of each value.
///
/// # Safety
/// The launch is one-dimensional, with a thread and a place in `squares` for each value.
#[kernel]
pub unsafe fn square(values: &[u32], squares: *mut u32) {
    let me = grid::thread_index() as usize;
    if let Some(&value) = values.get(me) {
        // SAFETY: the place is this thread's alone.
        unsafe { squares.add(me).write(value * value) };
    }
}
