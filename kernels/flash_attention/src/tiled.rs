//! Step 2: FlashAttention. The scores never reach memory.
//!
//! A block takes some queries, and goes through the keys a tile at a time. It weighs each tile's values at
//! once, against the largest logit so far. When a larger one turns up, it scales down what it has summed, as
//! the `online` step of `softmax` does. It divides by the sum of the weights at the very end.

use cuda_std::thread;
use support::{
    DeviceCell, Unroll,
    attention::{Float16, Shape},
    fast, kernel,
    mma::{bf16, f16},
    shared_cells, warp,
};

/// The queries of a block: one for each warp.
pub const QUERIES: usize = 16;
/// The keys of a tile: one for each lane.
const KEYS: usize = 32;
/// The threads of a block.
pub const THREADS: usize = QUERIES * KEYS;
/// The largest head.
const MAX_DIM: usize = 128;

/// Attention for heads of `DIM`. Each head has a block for every [`QUERIES`] of its queries.
#[kernel(block = THREADS, min_blocks = 1, instances(<f16, 64>, <f16, 128>, <bf16, 64>, <bf16, 128>))]
pub fn tiled<T: Float16, const DIM: usize>(
    q: &[T],
    k: &[T],
    v: &[T],
    output: &[DeviceCell<T>],
    shape: Shape,
) {
    let queries = shared_cells!([[f32; DIM]; QUERIES]);
    // It is transposed, since each lane reads its own key. Its padding avoids bank conflicts in filling it.
    let keys = shared_cells!([[f32; KEYS + 1]; DIM]);
    let values = shared_cells!([[f32; DIM]; KEYS]);

    let blocks = shape.queries.div_ceil(QUERIES as u32);
    let (head, top) =
        (thread::block_idx_x() / blocks, thread::block_idx_x() % blocks * QUERIES as u32);
    let (own, lane) = (warp::index() as usize, warp::lane() as usize);
    let query = top + own as u32;
    // A warp past the last query repeats it, since it must still help with the tiles.
    let row = shape.first_query(head) + query.min(shape.queries - 1) as usize;
    for column in (lane..DIM).step_by(KEYS) {
        queries[own][column].set(q[row * DIM + column].widen());
    }

    // A lane has the sums of every 32nd column.
    let (mut max, mut total, mut sums) = (f32::MIN, 0.0, [0.0; MAX_DIM / KEYS]);
    for left in (0..shape.seen_by(top + QUERIES as u32 - 1) as usize).step_by(KEYS) {
        for at in (thread::thread_idx_x() as usize..KEYS * DIM).step_by(THREADS) {
            let (key, column) = (at / DIM, at % DIM);
            let from =
                (shape.first_key(head) + (left + key).min(shape.keys as usize - 1)) * DIM + column;
            keys[column][key].set(k[from].widen());
            values[key][column].set(v[from].widen());
        }
        thread::sync_threads();

        let score: f32 = (0..DIM).map(|i| queries[own][i].get() * keys[i][lane].get()).sum();
        let is_seen = left + lane < shape.seen_by(query) as usize;
        let logit = if is_seen { score * shape.scale } else { f32::NEG_INFINITY };

        let new_max = max.max(warp::reduce(logit, f32::max));
        let (weight, correction) = (fast::exp(logit - new_max), fast::exp(max - new_max));
        max = new_max;
        total = total * correction + warp::reduce(weight, |a, b| a + b);

        let mut of_tile = [0.0; MAX_DIM / KEYS];
        for (key, value) in (0..).zip(values) {
            let weight = warp::shuffle(weight, key);
            for i in (0..DIM / KEYS).unroll() {
                of_tile[i] += weight * value[i * KEYS + lane].get();
            }
        }
        for i in (0..DIM / KEYS).unroll() {
            sums[i] = sums[i] * correction + of_tile[i];
        }
        thread::sync_threads(); // the next tile may now overwrite this one
    }

    if query < shape.queries {
        for i in (0..DIM / KEYS).unroll() {
            output[row * DIM + i * KEYS + lane].set(T::narrow(sums[i] / total));
        }
    }
}
