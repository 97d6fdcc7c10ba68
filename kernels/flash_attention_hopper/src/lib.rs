//! Step 4 of `flashAttention`, for Hopper alone. Its tensor cores are so fast that the softmax takes half as
//! long as the products, so the two must run at the same time.
//!
//! - One *producer* thread orders tiles from the Tensor Memory Accelerator (TMA), into a [`ring`] each for Q,
//!   K and V. Two *consumer* warpgroups have 64 queries each.
//! - `wgmma` runs in the background. A consumer starts one tile's scores and the last tile's values
//!   together, and works on the softmax of the first while the second goes on.
//! - The consumers take turns to start their products, so one's softmax falls in the other's products.
//! - Blocks are *persistent*: the next queries' tiles arrive while the last ones' results are written.
#![no_std]

mod ring;

pub use support::hopper::attention::TILE;

use cuda_std::{address_space, kernel, shared::dynamic_shared_mem, thread};
use ring::Ring;
use support::{
    Unroll, array_from_fn,
    attention::{Float16, Shape, Softmax, as_factor, rescale},
    hopper::{
        self, ROW_BYTES, TensorMap, WARPGROUP, WGMMA_ROWS,
        attention::{Products, Scores, finish, start_scores, start_values},
        warpgroup::{await_turn, give_turn},
    },
    memory::SharedAddress,
    mma::{bf16, f16},
    warp,
};

/// The threads of a block: the producer's warpgroup, and two of consumers.
pub const THREADS: usize = 3 * WARPGROUP;
/// The tiles of K that a block has room for, and of V.
const STAGES: usize = 2;

/// The tensor maps: what the TMA knows of Q, K and V.
#[address_space(constant)]
static mut MAPS: [TensorMap; 3] = [TensorMap::EMPTY; 3];

/// The dynamic shared memory of a block, for heads of `8 * chunks`. It has room to align the tiles.
pub const fn shared_bytes(chunks: usize) -> usize {
    1024 + (1 + 2 * STAGES) * (TILE * 16 * chunks + 16)
}

/// How many jobs there are for the blocks to share. A job is a tile of queries. Under a causal mask it is a
/// late tile and an early one, so that all jobs are as long.
pub fn jobs(shape: Shape) -> u32 {
    shape.heads * shape.queries.div_ceil(TILE as u32).div_ceil(1 + u32::from(shape.is_causal))
}

/// Some of a head's queries, and how many tiles of keys they see.
#[derive(Clone, Copy)]
struct Work {
    head: u32,
    top: u32,
    tiles: u32,
}

/// Does each tile of queries of this block's jobs. The jobs go head by head, so the blocks that run at one
/// time find the same keys in the L2 cache.
#[inline(always)]
fn for_own_work(shape: Shape, mut take: impl FnMut(Work)) {
    let (tiles, of_head) =
        (shape.queries.div_ceil(TILE as u32), jobs(Shape { heads: 1, ..shape }).max(1));
    let (mut job, mut is_second) = (thread::block_idx_x(), false);
    while job < shape.heads * of_head {
        let (early, late) = (job % of_head, tiles - 1 - job % of_head);
        let top = if is_second { early } else { late } * TILE as u32;
        let tiles = shape.seen_by(top + TILE as u32 - 1).div_ceil(TILE as u32);
        take(Work { head: job / of_head, top, tiles });
        is_second = shape.is_causal && !is_second && early != late;
        job += if is_second { 0 } else { thread::grid_dim_x() };
    }
}

/// The rings of Q, K and V.
struct Rings<const N: usize>(Ring<N, 1>, Ring<N, STAGES>, Ring<N, STAGES>);

/// Attention for heads of `8 * N`.
///
/// # Safety
/// `MAPS` describes Q, K and V, which have that shape and finite numbers. Each is one matrix of at most 2^30
/// rows, in boxes of [`TILE`]. The grid is any number of blocks, with [`THREADS`] and [`shared_bytes`].
#[kernel(max_threads = THREADS, min_blocks = 1, instances(<f16, 8>, <f16, 16>, <bf16, 8>, <bf16, 16>))]
pub unsafe fn on_hopper<T: Float16 + Products, const N: usize>(output: *mut T, shape: Shape) {
    let start = SharedAddress::of(dynamic_shared_mem::<u8>());
    let start = start + start.align_offset(1024);
    let tile = |number: usize| start + number * Ring::<N, 1>::TILE_BYTES;
    let barriers = |number: usize| tile(1 + 2 * STAGES) + 16 * number;
    let mut rings = Rings::<N>(
        Ring::new(tile(0), barriers(0)),
        Ring::new(tile(1), barriers(1)),
        Ring::new(tile(1 + STAGES), barriers(1 + STAGES)),
    );
    // A shuffle shows the assembler that a warp's threads agree, so it keeps this in a uniform register.
    let warpgroup = warp::shuffle(thread::thread_idx_x() / WARPGROUP as u32, 0);

    // SAFETY: whole warpgroups take each branch, and the rings keep a tile's copies and its reads apart.
    unsafe {
        if thread::thread_idx_x() == 0 {
            rings.0.init();
            rings.1.init();
            rings.2.init();
        }
        thread::sync_threads();
        if warpgroup == 0 {
            hopper::shrink_registers::<24>();
            if thread::thread_idx_x() == 0 {
                for_own_work(shape, |work| produce(&mut rings, shape, work));
            }
        } else {
            hopper::grow_registers::<240>();
            let own = warpgroup - 1;
            if own == 1 {
                give_turn(0);
            }
            for_own_work(shape, |work| consume(&mut rings, output, shape, work, own));
            if own == 0 {
                await_turn(0);
            }
        }
    }
}

/// Orders the tiles in the order of their use. One that runs past its head has some of the next head's rows,
/// which get no weight.
#[inline(always)]
unsafe fn produce<const N: usize>(Rings(q, k, v): &mut Rings<N>, shape: Shape, work: Work) {
    let row = |tile: u32| shape.first_key(work.head) as u32 + tile * TILE as u32;
    // SAFETY: this is the only producer.
    unsafe {
        k.fill(&raw const MAPS[1], row(work.tiles - 1));
        q.fill(&raw const MAPS[0], shape.first_query(work.head) as u32 + work.top);
        for tile in (1..work.tiles).rev().unroll_by::<1>() {
            k.fill(&raw const MAPS[1], row(tile - 1));
            v.fill(&raw const MAPS[2], row(tile));
        }
        v.fill(&raw const MAPS[2], row(0));
    }
}

/// Attention for this warpgroup's half of the queries. It goes through the keys backwards, so that the
/// tiles with a mask come first.
#[inline(always)]
unsafe fn consume<T: Float16 + Products, const N: usize>(
    Rings(q, k, v): &mut Rings<N>,
    output: *mut T,
    shape: Shape,
    work: Work,
    own: u32,
) {
    let top = work.top + own * WGMMA_ROWS as u32;
    let unmasked = shape.seen_by(top) / TILE as u32;
    let mut softmax = Softmax::new(top + warp::index() % 4 * 16);
    let (mut scores, mut sums): (Scores, _) = ([[0.0; 4]; TILE / 8], [[0.0; 4]; N]);
    let as_weights = |scores: &Scores| array_from_fn(|step| as_factor::<T, _>(scores, step));

    // SAFETY: the whole warpgroup is here. A tile is released, and a result used, only once its product is done.
    unsafe {
        let queries = q.acquire() + own as usize * WGMMA_ROWS * ROW_BYTES;
        start_scores::<T, N>(&mut scores, queries, k.acquire());
        finish::<0, _>(&mut scores);
        k.release();
        if work.tiles > unmasked {
            softmax.mask(&mut scores, shape, (work.tiles - 1) * TILE as u32);
        }
        softmax.weigh(&mut scores, shape);
        let mut weights = as_weights(&scores);

        let mut step = |tile: u32, has_mask: bool| {
            let keys = k.acquire();
            await_turn(own);
            start_scores::<T, N>(&mut scores, queries, keys);
            start_values::<T, N>(&mut sums, &weights, v.acquire());
            give_turn(1 - own);

            finish::<1, _>(&mut scores);
            k.release();
            if has_mask {
                softmax.mask(&mut scores, shape, tile * TILE as u32);
            }
            let correction = softmax.weigh(&mut scores, shape);

            // The tile is there already. But the assembler moves nothing across the loop that waits for it,
            // and would otherwise wait for the values before the softmax.
            finish::<1, _>(&mut scores);
            v.acquire();
            finish::<0, _>(&mut sums);
            v.release();
            weights = as_weights(&scores);
            rescale(&mut sums, correction);
        };
        for tile in (0..work.tiles - 1).rev().unroll_by::<1>() {
            step(tile, tile >= unmasked);
        }
        q.release();

        start_values::<T, N>(&mut sums, &weights, v.acquire());
        finish::<0, _>(&mut sums);
        v.release();
        softmax.store(&sums, output, shape, work.head);
    }
}
