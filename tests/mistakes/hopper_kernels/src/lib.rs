//! Missing waits for the TMA, `wgmma` and a cluster. Each kernel is wrong unless `is_fixed`, and leaves its result
//! in the first word.
//!
//! # Safety
//!
//! Each is launched as two blocks of a warpgroup. `map` has a matrix for each, which is one box of `f16` ones.
#![no_std]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod one_tile;

use cuda_std::thread;
use support::{
    hopper::{self, Barrier, ROW_BYTES, TensorMap, WGMMA_COLUMNS, cluster, stack, warpgroup},
    kernel,
    memory::SharedAddress,
    mma::f16,
    shared,
};

const TILE_BYTES: usize = WGMMA_COLUMNS * ROW_BYTES;

/// A block's box in shared memory, and the barrier for it.
#[derive(Clone, Copy)]
struct Tile {
    words: *mut u32,
    address: SharedAddress,
    barrier: Barrier,
    map: *const TensorMap,
}

impl Tile {
    #[inline(always)]
    unsafe fn new(map: *const TensorMap) -> Self {
        let room = shared!([u32; (TILE_BYTES + 1024) / 4]).cast::<u32>();
        let words = room.byte_add(SharedAddress::of(room).align_offset(1024));
        let barrier = Barrier(SharedAddress::of(shared!([u64; 1])));
        if is_first() {
            barrier.init(1);
        }
        thread::sync_threads();
        Self { words, address: SharedAddress::of(words), barrier, map }
    }

    #[inline(always)]
    unsafe fn order(self, expected_bytes: usize) {
        if is_first() {
            self.barrier.arrive_expecting(expected_bytes as u32);
            stack::load(self.map, [0, 0, thread::block_idx_x()], self.address, self.barrier);
        }
    }

    #[inline(always)]
    unsafe fn loaded(map: *const TensorMap) -> Self {
        let tile = Self::new(map);
        tile.order(TILE_BYTES);
        tile.barrier.wait(0);
        tile
    }
}

#[inline(always)]
fn is_first() -> bool {
    thread::thread_idx_x() == 0
}

#[inline(always)]
unsafe fn own(out: *mut u32) -> *mut u32 {
    out.add(support::grid::thread_index() as usize)
}

/// Takes the block's barrier for a wait for the TMA.
#[kernel(max_threads = 128)]
pub unsafe fn tile_without_wait(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::new(map);
    tile.order(TILE_BYTES);
    thread::sync_threads();
    if is_fixed {
        tile.barrier.wait(0);
    }
    *own(out) = *tile.words; // mistake: hopper-tile-without-wait
}

/// Only the first warp waits.
#[kernel(max_threads = 128)]
pub unsafe fn wait_of_another_warp(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::new(map);
    tile.order(TILE_BYTES);
    if thread::thread_idx_x() < 32 {
        tile.barrier.wait(0);
    }
    if is_fixed {
        thread::sync_threads();
    }
    *own(out) = *tile.words; // mistake: hopper-wait-of-another-warp
}

/// Waits for the first phase again, when it has ordered a second tile.
#[kernel(max_threads = 128)]
pub unsafe fn stale_phase(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::loaded(map);
    thread::sync_threads();
    tile.order(TILE_BYTES);
    tile.barrier.wait(u32::from(is_fixed));
    *own(out) = *tile.words; // mistake: hopper-stale-phase
}

/// Expects more than it copies.
#[kernel(max_threads = 128)]
pub unsafe fn too_many_bytes(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::new(map);
    tile.order(if is_fixed { TILE_BYTES } else { TILE_BYTES + 64 });
    tile.barrier.wait(0);
    *own(out) = *tile.words;
}

/// Orders the next tile while threads may still be reading this one.
#[kernel(max_threads = 128)]
pub unsafe fn refill_without_barrier(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::loaded(map);
    *own(out) = *tile.words; // mistake: hopper-refill-without-barrier
    if is_fixed {
        stack::fence_shared();
        thread::sync_threads();
    }
    tile.order(TILE_BYTES);
    tile.barrier.wait(1);
}

/// Leaves the latest group unfinished, which is the only one.
#[kernel(max_threads = 128)]
pub unsafe fn accumulator_without_wait(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let (tile, mut sums) = (Tile::loaded(map), [[0.0; 4]; 32]);
    warpgroup::start::<f16>(&mut sums, 64, tile.address, tile.address);
    if is_fixed {
        warpgroup::wait::<0>()
    } else {
        warpgroup::wait::<1>()
    }
    *own(out) = sums[0][0] as u32; // mistake: hopper-accumulator-without-wait
}

/// Takes the block's barrier for a wait for `wgmma`.
#[kernel(max_threads = 128)]
pub unsafe fn tile_given_back_early(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let (tile, mut sums) = (Tile::loaded(map), [[0.0; 4]; 32]);
    if is_fixed {
        hopper::multiply_slab::<f16>(&mut sums, tile.address, tile.address);
    } else {
        warpgroup::start::<f16>(&mut sums, WGMMA_COLUMNS, tile.address, tile.address);
    }
    thread::sync_threads();
    *own(tile.words) = 0; // mistake: hopper-tile-given-back-early
    warpgroup::wait::<0>();
    *own(out) = sums[0][0] as u32;
}

/// Writes a tile that the TMA may not have stored yet.
#[kernel(max_threads = 128)]
pub unsafe fn write_during_store(is_fixed: bool, out: *mut u32, map: *const TensorMap) {
    let tile = Tile::loaded(map);
    if is_first() {
        stack::store(map, [0, 0, thread::block_idx_x()], tile.address);
        stack::end_group();
        if is_fixed {
            stack::wait_for_reads::<0>();
        }
        *tile.words = 7; // mistake: hopper-write-during-store
        stack::wait_for_stores();
        *own(out) = *tile.words;
    }
}

/// Takes the block's barrier for the cluster's.
#[kernel(max_threads = 128, cluster_blocks = 2)]
pub unsafe fn block_barrier_for_a_cluster(is_fixed: bool, out: *mut u32, _: *const TensorMap) {
    let word = shared!([u32; 1]).cast::<u32>();
    cluster::sync();
    if is_first() {
        *word = 5 + thread::block_idx_x(); // mistake: hopper-block-barrier-for-a-cluster
    }
    if is_fixed {
        cluster::sync()
    } else {
        thread::sync_threads()
    }
    *own(out) = *cluster::in_block(word, 1 - thread::block_idx_x()); // mistake: hopper-block-barrier-for-a-cluster
    cluster::sync();
}

/// Exits while the other block may still read its memory.
#[kernel(max_threads = 128, cluster_blocks = 2)]
pub unsafe fn exit_before_the_cluster(is_fixed: bool, out: *mut u32, _: *const TensorMap) {
    let word = shared!([u32; 1]).cast::<u32>();
    if is_first() {
        *word = 5 + thread::block_idx_x();
    }
    cluster::sync();
    *own(out) = *cluster::in_block(word, 1 - thread::block_idx_x()); // mistake: hopper-exit-before-the-cluster
    if is_fixed {
        cluster::sync();
    }
}
