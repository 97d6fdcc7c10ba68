//! Step 1: the formula as it stands, for one head at a time.
//!
//! The scores have an element for each query and key, which is 1 GiB at a length of 16,384. They are written
//! to memory and read back, though nobody wants them.

use cuda_std::thread;
use support::{
    DeviceCell, Output,
    attention::{Float16, Shape},
    block, fast, kernel,
    mma::{bf16, f16},
};

/// The threads of a block of [`score`] and of [`weigh`].
pub const THREADS: usize = 128;

/// Q Kᵀ / √dim, with a thread for each element.
#[kernel(block = THREADS, instances(<f16>, <bf16>))]
pub fn score<T: Float16>(
    q: &[T],
    k: &[T],
    logits: Output<f32>,
    shape: Shape,
    head: u32,
    dim: usize,
) {
    let Some((at, logit)) = logits.own() else { return };
    let (query, key) = (at / shape.keys as usize, at % shape.keys as usize);
    let q = &q[(shape.first_query(head) + query) * dim..][..dim];
    let k = &k[(shape.first_key(head) + key) * dim..][..dim];
    *logit = if key < shape.seen_by(query as u32) as usize {
        q.iter().zip(k).map(|(q, k)| q.widen() * k.widen()).sum::<f32>() * shape.scale
    } else {
        f32::NEG_INFINITY
    };
}

/// The softmax of each row, in place, with a block for each.
#[kernel(block = THREADS)]
pub fn weigh(logits: &[DeviceCell<f32>], keys: usize) {
    let row = &logits[thread::block_idx_x() as usize * keys..][..keys];
    let own = || row.iter().skip(thread::thread_idx_x() as usize).step_by(THREADS);
    let max = block::reduce(own().map(DeviceCell::get).fold(f32::MIN, f32::max), f32::max);
    let sum = block::reduce(own().map(|it| fast::exp(it.get() - max)).sum::<f32>(), |a, b| a + b);
    own().for_each(|it| it.set(fast::exp(it.get() - max) / sum));
}

/// The weights times V, with a block for each query and a thread for each of its elements.
#[kernel(instances(<f16>, <bf16>))]
pub fn mix<T: Float16>(
    weights: &[f32],
    v: &[T],
    output: &[DeviceCell<T>],
    shape: Shape,
    head: u32,
) {
    let (query, keys) = (thread::block_idx_x() as usize, shape.keys as usize);
    let (column, dim) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let v = &v[shape.first_key(head) * dim..];
    // Summing in lots keeps the error of a long row down, as the other steps' tiles do.
    let mut sum = 0.0;
    for (lot, first) in weights[query * keys..][..keys].chunks(32).zip((0..).step_by(32)) {
        let terms =
            lot.iter().zip(first..).map(|(weight, key)| weight * v[key * dim + column].widen());
        sum += terms.sum::<f32>();
    }
    output[(shape.first_query(head) + query) * dim + column].set(T::narrow(sum));
}
