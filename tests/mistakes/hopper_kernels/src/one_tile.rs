//! A whole kernel for Hopper: C = A x Bᵀ for one tile, with the TMA and `wgmma`.

use cuda_std::thread;
use support::{
    Unroll,
    hopper::{self, Barrier, ROW_BYTES, TensorMap, WGMMA_COLUMNS, WGMMA_ROWS},
    kernel,
    memory::SharedAddress,
    mma::{self, f16},
    shared, warp,
};

const BYTES: usize = (WGMMA_ROWS + WGMMA_COLUMNS) * ROW_BYTES;

/// The launch is one warpgroup. A has 64 rows and B has 256, each of 64 `f16`s, and C is 64 by 256.
#[kernel(max_threads = 128)]
pub unsafe fn one_tile(waits: bool, maps: &[TensorMap], c: *mut f32) {
    // The swizzle goes by the address, so a tile starts at a multiple of 1024.
    let room = SharedAddress::of(shared!([u8; BYTES + 1024]));
    let a = room + room.align_offset(1024);
    let b = a + WGMMA_ROWS * ROW_BYTES;
    let arrival = Barrier(SharedAddress::of(shared!([u64; 1])));

    if thread::thread_idx_x() == 0 {
        arrival.init(1);
        arrival.arrive_expecting(BYTES as u32);
        TensorMap::copy(&maps[0], (0, 0), a, arrival);
        TensorMap::copy(&maps[1], (0, 0), b, arrival);
    }
    // The others must see that the mbarrier has been initialised. This does not wait for the copies.
    thread::sync_threads();
    if waits {
        arrival.wait(0);
    }

    // Each warp gets 16 rows, as a fragment for each 8 columns.
    let mut sums = [[0.0; 4]; WGMMA_COLUMNS / mma::COLUMNS];
    hopper::multiply_slab::<f16>(&mut sums, a, b); // mistake: hopper-one-tile
    for i in (0..sums.len()).unroll() {
        let corner = (warp::index() as usize * mma::ROWS, i * mma::COLUMNS);
        mma::store(c, (WGMMA_ROWS, WGMMA_COLUMNS), corner, sums[i]);
    }
}
