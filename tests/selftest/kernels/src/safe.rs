//! Kernels with no `unsafe`, for any launch that the runtime admits.
#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use cuda_std::{f16, thread};
use support::{DeviceCell, Output, Output2d, block, dynamic_shared_cells, grid, kernel, warp};

/// The map `x -> a * x + b`. Composing them is associative but not commutative.
pub type Affine = (u64, u32);

/// `first`, and then `second`.
pub fn compose(first: Affine, second: Affine) -> Affine {
    let offset = first.1.wrapping_mul(second.0 as u32).wrapping_add(second.1);
    (first.0.wrapping_mul(second.0), offset)
}

/// Writes the offsets of the warp's and the block's scans and reductions, and the block's argmax.
#[kernel]
pub fn combine(values: &[u32], out: &[DeviceCell<[u64; 5]>]) {
    let rank = block::thread_rank() as usize;
    let map = (u64::from(values[rank] | 1), rank as u32 + 1);
    let larger = |a: (f32, usize), b: (f32, usize)| if b.0 > a.0 { b } else { a };
    out[rank].set([
        warp::scan(map, compose).1.into(),
        warp::reduce(map, compose).1.into(),
        block::scan(map, compose).1.into(),
        block::reduce(map, compose).1.into(),
        block::reduce(((values[rank] % 100) as f32, rank), larger).1 as u64,
    ]);
}

/// Multiplies each by `factor`, in `f32`.
#[kernel]
pub fn scale_halves(factor: f32, values: Output<f16>) {
    for (_, value) in values.grid_stride() {
        *value = f16::from_f32(factor * value.to_f32());
    }
}

/// Adds each element's position to it, so that one that two threads own shows.
#[kernel]
pub fn add_positions(matrix: Output2d<u32>) {
    for ((row, column), element) in matrix.grid_stride() {
        *element += (1000 * row + column) as u32;
    }
}

/// Counts each key. A key past the last bin panics.
#[kernel]
pub fn count_keys(keys: &[u32], bins: &[AtomicU32]) {
    if let Some(&key) = keys.get(grid::thread_index() as usize) {
        bins[key as usize].fetch_add(1, Relaxed);
    }
}

/// Reverses each block's 64 elements. Without the barrier, it has a race.
#[kernel(block = 64, shared_bytes_per_thread = 4)]
pub fn reverse(with_barrier: bool, values: Output<u32>) {
    let (staged, tid) = (dynamic_shared_cells::<u32>(), thread::thread_idx_x() as usize);
    let own = values.own();
    staged[tid].set(own.as_ref().map_or(0, |(_, value)| **value));
    if with_barrier {
        thread::sync_threads();
    }
    if let Some((_, value)) = own {
        *value = staged[63 - tid].get();
    }
}
