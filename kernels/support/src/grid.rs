//! A thread's place in its grid, and a barrier for all of it.
//! `cuda_std::thread::index_1d` wraps at 2^32.

use crate::atomic;
use cuda_std::thread;

/// This thread's x and y in a two-dimensional grid.
#[inline(always)]
pub fn position() -> (u32, u32) {
    let x = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    (x, thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y())
}

/// This thread's number in a one-dimensional grid.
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

/// The places below `len` that are this thread's in a grid-stride loop.
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> {
    let (mut next, step) = (thread_index() as usize, thread_count() as usize);
    // `step_by` would first count its turns, with a 64-bit division.
    core::iter::from_fn(move || {
        let at = next;
        next += step;
        (at < len).then_some(at)
    })
}

/// A barrier for the whole grid, as `this_grid().sync()` is. Its threads then see each other's writes.
///
/// # Safety
/// The launch must be cooperative and one-dimensional, and every thread must make this call. `arrivals`
/// is 0 before the first launch, and is used for nothing else.
#[inline(always)]
pub unsafe fn sync(arrivals: *mut u32) {
    const TOP_BIT: u32 = 1 << 31;
    thread::sync_threads();
    if thread::thread_idx_x() == 0 {
        // The blocks' shares add up to the top bit. So it flips when the last one arrives, and the rest
        // of the word is 0 again for the next time.
        let share =
            if thread::block_idx_x() == 0 { TOP_BIT - (thread::grid_dim_x() - 1) } else { 1 };
        thread::device_fence();
        // SAFETY: every access to the word is atomic.
        unsafe {
            let before = atomic::add(arrivals, share);
            while (atomic::load(arrivals) ^ before) & TOP_BIT == 0 {}
        }
        thread::device_fence();
    }
    thread::sync_threads();
}

/// The row and column of tile `number`, in an order that goes down bands of `band` rows.
///
/// The blocks that run at one time then cover a patch and not a strip, so they need fewer different
/// rows and columns of their input, and find more of them in the L2 cache.
#[inline(always)]
pub fn banded(number: u32, (rows, columns): (u32, u32), band: u32) -> (u32, u32) {
    // No divisor is 0, but the compiler must see that too, or it adds a panic.
    let tiles = (band.min(rows) * columns).max(1);
    let (top, in_band) = (number / tiles * band, number % tiles);
    let height = band.min(rows - top).max(1);
    (top + in_band % height, in_band / height)
}

#[cfg(test)]
mod tests {
    #[test]
    fn bands_visit_each_tile_once() {
        for (rows, columns, band) in [(1, 1, 8), (7, 3, 2), (8, 5, 4), (3, 4, 8)] {
            let mut visits = [[0; 8]; 8];
            for number in 0..rows * columns {
                let (row, column) = super::banded(number, (rows, columns), band);
                assert!(row < rows && column < columns);
                visits[row as usize][column as usize] += 1;
            }
            assert!(visits.as_flattened().iter().all(|&count| count <= 1));
        }
    }
}
