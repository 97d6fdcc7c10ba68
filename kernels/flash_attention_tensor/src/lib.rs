//! Step 3 of `flashAttention`: both products on the tensor cores, with `mma.sync`.
//!
//! - A warp has 32 queries to itself, so its softmax needs no barrier, and each fragment of K or V that it
//!   loads serves two instructions.
//! - The scores of one product are the left factor of the next, and stay in the same registers.
//! - V arrives by `cp.async` while K is in use, and the next K while V is.
#![no_std]

use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use support::{
    Unroll, array_from_fn, async_copy,
    attention::{Float16, Fragments, Shape, Softmax, as_factor, rescale},
    memory::SharedAddress,
    mma::{self, ROWS, bf16, f16},
    warp,
};

/// The queries of a block.
pub const QUERIES: usize = 128;
/// The threads of a block.
pub const THREADS: usize = 128;
/// The keys of a tile. The scores of 64 would not leave enough registers.
const KEYS: usize = 32;
/// How many lots of 16 queries a warp has.
const LOTS: usize = QUERIES / ROWS / (THREADS / 32);

/// A row of `chunks` of 16 bytes has one more in shared memory, so that 8 rows start in different banks.
const fn stride(chunks: usize) -> usize {
    16 * (chunks + 1)
}

/// The dynamic shared memory of a block, for heads of `8 * chunks`: a tile each of Q, K and V.
pub const fn shared_bytes(chunks: usize) -> usize {
    (QUERIES + 2 * KEYS) * stride(chunks)
}

/// Attention for heads of `8 * N`.
///
/// # Safety
/// The matrices have that shape, and start at a multiple of 16 bytes. Each head has a block for every
/// [`QUERIES`] of its queries, with [`THREADS`] and [`shared_bytes`].
#[kernel(max_threads = THREADS, min_blocks = 1, instances(<f16, 8>, <f16, 16>, <bf16, 8>, <bf16, 16>))]
pub unsafe fn on_tensor_cores<T: Float16, const N: usize>(
    q: &[T],
    k: &[T],
    v: &[T],
    output: *mut T,
    shape: Shape,
) {
    let q_tile = SharedAddress::of(dynamic_shared_mem::<u8>());
    let (k_tile, v_tile) = (q_tile + QUERIES * stride(N), q_tile + (QUERIES + KEYS) * stride(N));

    // Under a causal mask the last queries have the most work, so they start first.
    let blocks = shape.queries.div_ceil(QUERIES as u32).max(1);
    let head = thread::block_idx_x() / blocks;
    let top = (blocks - 1 - thread::block_idx_x() % blocks) * QUERIES as u32;
    let own = warp::index() as usize * LOTS * ROWS;
    let (end, unmasked) =
        (shape.seen_by(top + QUERIES as u32 - 1), shape.seen_by(top + own as u32));

    let mut softmax: [Softmax; LOTS] =
        core::array::from_fn(|lot| Softmax::new(top + (own + lot * ROWS) as u32));
    let mut sums = [[[0.0; 4]; N]; LOTS];
    // SAFETY: only rows that exist are fetched. Each tile is waited for before it is read, and a barrier lies
    // between those reads and its next fetch. Every warp runs the loop whole.
    unsafe {
        let fetch_keys = |tile, matrix: &[T], left: u32| {
            let row = shape.first_key(head) + left as usize;
            fetch::<T, N, KEYS>(tile, matrix, row, shape.keys - left);
        };
        fetch::<T, N, QUERIES>(
            q_tile,
            q,
            shape.first_query(head) + top as usize,
            shape.queries - top,
        );
        fetch_keys(k_tile, k, 0);

        for left in (0..end.div_ceil(KEYS as u32)).unroll_by::<1>().map(|tile| tile * KEYS as u32) {
            await_fetches();
            fetch_keys(v_tile, v, left);
            let mut scores = score::<T, N>(q_tile + own * stride(N), k_tile);

            await_fetches();
            if left + (KEYS as u32) < end {
                fetch_keys(k_tile, k, left + KEYS as u32);
            }
            if left + KEYS as u32 > unmasked {
                for lot in (0..LOTS).unroll() {
                    softmax[lot].mask(&mut scores[lot], shape, left);
                }
            }
            for lot in (0..LOTS).unroll() {
                rescale(&mut sums[lot], softmax[lot].weigh(&mut scores[lot], shape));
            }
            mix::<T, N>(&mut sums, &scores, v_tile);
        }
        for lot in (0..LOTS).unroll() {
            softmax[lot].store(&sums[lot], output, shape, head);
        }
    }
}

/// Starts to copy a tile of `HEIGHT` rows from `first`, of which those past the `present` ones are zeros.
#[inline(always)]
unsafe fn fetch<T, const N: usize, const HEIGHT: usize>(
    tile: SharedAddress,
    matrix: &[T],
    first: usize,
    present: u32,
) {
    let tid = thread::thread_idx_x() as usize % THREADS;
    let from = matrix.as_ptr().cast::<u8>().wrapping_add(16 * (first * N + tid));
    let to = tile + (tid / N * stride(N) + tid % N * 16);
    for down in (0..HEIGHT).step_by(THREADS / N).unroll() {
        let is_inside = (down as i32) < present as i32 - (tid / N) as i32;
        // SAFETY: as the caller promises.
        unsafe {
            async_copy::start(to + down * stride(N), from.wrapping_add(16 * down * N), is_inside)
        };
    }
    async_copy::end_group();
}

#[inline(always)]
fn await_fetches() {
    async_copy::wait::<0>();
    thread::sync_threads();
}

/// Q Kᵀ for a warp's queries. A row of K is a column of Kᵀ, which is how the tensor cores take it.
#[inline(always)]
unsafe fn score<T: Float16, const N: usize>(
    q: SharedAddress,
    k: SharedAddress,
) -> [Fragments<{ KEYS / 8 }>; LOTS] {
    let lane = warp::lane() as usize;
    let q = q + (lane % 16 * stride(N) + lane / 16 * 16);
    let k = k + ((lane % 8 + lane / 16 * 8) * stride(N) + lane / 8 % 2 * 16);
    let mut scores = [[[0.0; 4]; KEYS / 8]; LOTS];
    // SAFETY: the whole warp is here, and each address is inside its tile.
    unsafe {
        for depth in (0..16 * N).step_by(mma::DEPTH_BYTES).unroll() {
            let a: [mma::A; LOTS] =
                array_from_fn(|lot| mma::load_matrices(q + (lot * ROWS * stride(N) + depth)));
            for i in (0..KEYS / 8).step_by(2).unroll() {
                let b = mma::load_matrices(k + (8 * i * stride(N) + depth));
                for lot in (0..LOTS).unroll() {
                    T::mma(&mut scores[lot][i], a[lot], [b[0], b[1]]);
                    T::mma(&mut scores[lot][i + 1], a[lot], [b[2], b[3]]);
                }
            }
        }
    }
    scores
}

/// Adds the weights times V. The tensor cores take that by columns, so the loads transpose it.
#[inline(always)]
unsafe fn mix<T: Float16, const N: usize>(
    sums: &mut [Fragments<N>; LOTS],
    weights: &[Fragments<{ KEYS / 8 }>; LOTS],
    v: SharedAddress,
) {
    let lane = warp::lane() as usize;
    let v = v + (lane % 16 * stride(N) + lane / 16 * 16);
    for step in (0..KEYS / 16).unroll() {
        let a: [mma::A; LOTS] = array_from_fn(|lot| as_factor::<T, _>(&weights[lot], step));
        for i in (0..N).step_by(2).unroll() {
            // SAFETY: the whole warp is here, and each address is inside the tile.
            unsafe {
                let b = mma::load_matrices_transposed(v + (16 * step * stride(N) + 16 * i));
                for lot in (0..LOTS).unroll() {
                    T::mma(&mut sums[lot][i], a[lot], [b[0], b[1]]);
                    T::mma(&mut sums[lot][i + 1], a[lot], [b[2], b[3]]);
                }
            }
        }
    }
}
