//! Step 4 of `cudaTensorCoreGemm`, for Hopper alone: warp specialisation gives each warp one job.
//!
//! - One *producer* thread orders whole slabs from the Tensor Memory Accelerator (TMA), as fast as
//!   there is room.
//! - Two *consumer* warpgroups multiply them. They spend no instructions on addresses or copies.
//! - A [`ring`] of slabs, each with two barriers, lies between.
//! - Blocks are *persistent*: there is one to a multiprocessor, and it takes tile after tile. The next
//!   tile's slabs arrive while the last one's accumulators are written.
//! - Two blocks form a *cluster*, with tiles one above the other. They need the same columns of B, so
//!   each fetches half of them and multicasts it to both.
//! - A slab is 128 bytes deep, whatever the type. So only the number of slabs depends on an element's width.
#![no_std]

mod patch;
mod ring;

pub use patch::Patch;

use cuda_std::{address_space, kernel, thread};
use ring::Ring;
use support::{
    Unroll, grid,
    hopper::{self, ROW_BYTES, TensorMap, WARPGROUP, cluster},
    mma::{Fp8, Sum, Tf32, bf16, f16},
};

/// The threads of a block: the producer's warpgroup, and two of consumers.
pub const THREADS: usize = 3 * WARPGROUP;
/// The blocks of a cluster.
pub const CLUSTER: usize = 2;
/// The rows of a block's tile.
pub const ROWS: usize = 128;
/// The dynamic shared memory of a block.
pub const SHARED_BYTES: usize = ring::BYTES;

/// The tensor maps: what the TMA knows of A and of B.
#[address_space(constant)]
static mut MAPS: [TensorMap; 2] = [TensorMap::EMPTY; 2];

/// Computes C = A x B, where A is `m` by `k` and B is `k` by `n`.
///
/// # Safety
/// The matrices are as the `tensor_core_gemm` crate takes them, with sides of up to 2^30. `MAPS`
/// describes A's rows in boxes of [`ROWS`], and B's columns in boxes of `T::COLUMNS / CLUSTER`. The
/// grid is any number of clusters, whose blocks have [`THREADS`] and [`SHARED_BYTES`].
#[kernel(
    max_threads = THREADS,
    min_blocks = 1,
    cluster_blocks = CLUSTER,
    instances(<f16>, <bf16>, <Tf32>, <Fp8>, <i8>, <f64>)
)]
pub unsafe fn hopper<T: Patch>(c: *mut Sum<T>, m: u32, n: u32, k: u32) {
    let tid = thread::thread_idx_x() as usize;
    let (slab_depth, cluster) = ((ROW_BYTES / size_of::<T>()) as u32, CLUSTER as u32);
    let (rank, slabs) = (thread::block_idx_x() % cluster, k.div_ceil(slab_depth));

    // The producer and the consumers work out the same list of tiles.
    let pairs = (m.div_ceil(cluster * ROWS as u32), n.div_ceil(T::COLUMNS as u32));
    let mine = thread::block_idx_x() / cluster..pairs.0 * pairs.1;
    let tiles = mine.step_by((thread::grid_dim_x() / cluster).max(1) as usize).map(|number| {
        let (row, column) = grid::banded(number, pairs, 8);
        ((row * cluster + rank) * ROWS as u32, column * T::COLUMNS as u32)
    });

    // SAFETY: every thread reaches both of the cluster's barriers, and whole warpgroups take each
    // branch. The ring keeps the copies and the reads of a slab apart.
    unsafe {
        let mut ring = Ring::new();
        cluster::sync();
        if tid < WARPGROUP {
            hopper::shrink_registers::<40>();
            if tid == 0 {
                let (a_map, b_map) = (&raw const MAPS[0], &raw const MAPS[1]);
                let (bytes, share) = ((ROWS + T::COLUMNS) * ROW_BYTES, T::COLUMNS / CLUSTER);
                for (top, left) in tiles {
                    for depth in (0..slabs).unroll_by::<1>().map(|slab| slab * slab_depth) {
                        let (slab, arrival) = ring.reserve(bytes);
                        TensorMap::copy(a_map, (top, depth), slab, arrival);
                        let column = rank as usize * share;
                        let (corner, to) =
                            ((left + column as u32, depth), slab + (ROWS + column) * ROW_BYTES);
                        TensorMap::multicast::<{ CLUSTER as u32 }>(b_map, corner, to, arrival);
                    }
                }
            }
        } else {
            hopper::grow_registers::<232>();
            let warp = (tid / 32 - 4) % 8;
            for (top, left) in tiles {
                let mut sums = T::ZEROS;
                for _ in (0..slabs).unroll_by::<1>() {
                    ring.consume(|slab| T::multiply(&mut sums, slab, warp));
                }
                T::store(&sums, c, (m as usize, n as usize), (top as usize, left as usize), warp);
            }
        }
        // The other block may still be arriving at this one's barriers.
        cluster::sync();
    }
}
