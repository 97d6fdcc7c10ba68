//! Both passes in one kernel, for a radius that leaves most of a block's columns to it.

use cuda_std::thread;
use support::{DeviceCell, Unroll, array_from_fn, kernel, shared_cells};

/// A block has a thread for each column of its tile and of the halo on both sides.
pub const THREADS: usize = 256;
/// The largest that it takes.
pub const MAX_RADIUS: usize = 64;
/// The height of a tile.
pub const ROWS: usize = 3 * BAND;
/// A block takes this many rows at a time, and a thread then slides along as many columns.
const BAND: usize = 16;

/// The width of a tile: whole runs.
pub fn columns(radius: usize) -> usize {
    (THREADS - 2 * radius) / BAND * BAND
}

/// Replaces each value with the mean of the square around it. There is a block for each tile of each plane.
///
/// Sliding along a row would not be coalesced in global memory. So a thread slides down its column there, and
/// the rows are done in shared memory.
#[kernel(max_threads = 256)]
pub fn blur_square(
    input: &[f32],
    output: &[DeviceCell<f32>],
    width: u32,
    height: u32,
    radius: u32,
) {
    // With an odd pitch, the threads of one column are in different banks.
    let sums = shared_cells!([[f32; THREADS + 1]; BAND]);
    let means = shared_cells!([[f32; THREADS + 1]; BAND]);
    let (tid, tile) = (thread::thread_idx_x() as usize % THREADS, thread::block_idx_x());
    let (columns, reach) = (columns(radius as usize), radius as i32);
    let (across, down) = (width.div_ceil(columns as u32), height.div_ceil(ROWS as u32));
    let (x, top) = ((tile % across) as usize * columns + tid, tile / across % down * ROWS as u32);
    let pixels = width as usize * height as usize;
    let start = (tile / across / down) as usize * pixels;
    let (input, output) = (&input[start..][..pixels], &output[start..][..pixels]);

    // A plane's indices fit in 32 bits, which saves registers.
    let inside = |at: i32, side: u32| (at.max(0) as u32).min(side - 1);
    let column = inside(x as i32 - reach, width);
    // The minimum removes the bounds check, whose branch would keep the loads from being in flight together.
    let Some(last) = pixels.checked_sub(1) else { return };
    let value = |y: i32| input[((inside(y, height) * width + column) as usize).min(last)];
    let mut sum: f32 =
        (top as i32 - reach - 1..top as i32 + reach).unroll_by::<16>().map(value).sum();
    for first in (top..height.min(top + ROWS as u32)).step_by(BAND) {
        let changes: [f32; BAND] = array_from_fn(|j| {
            value(first as i32 + j as i32 + reach) - value(first as i32 + j as i32 - reach - 1)
        });
        for j in (0..BAND).unroll() {
            sum += changes[j];
            sums[j][tid].set(sum);
        }
        thread::sync_threads();
        let (row, start) = (tid % BAND, tid / BAND * BAND);
        if start < columns {
            slide(&sums[row][start..], 2 * radius as usize, &means[row][start..]);
        }
        thread::sync_threads();
        if tid < columns && x < width as usize {
            for j in (0..BAND).unroll() {
                if let Some(cell) = output.get((first as usize + j) * width as usize + x) {
                    cell.set(means[j][tid].get());
                }
            }
        }
    }
}

/// Turns the start of a row of columns' sums into a run of squares' means. A square has `gap` + 1 columns.
#[inline(always)]
fn slide(sums: &[DeviceCell<f32>], gap: usize, means: &[DeviceCell<f32>]) {
    let (ahead, scale) = (&sums[gap..][..BAND], 1.0 / (gap as u32 + 1).pow(2) as f32);
    let mut sum: f32 = sums[..gap].iter().unroll_by::<4>().map(DeviceCell::get).sum();
    for i in (0..BAND).unroll() {
        sum += ahead[i].get();
        means[i].set(sum * scale);
        sum -= sums[i].get();
    }
}
