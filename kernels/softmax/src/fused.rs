//! Step 3: the row is read once, into registers.
//!
//! A multiprocessor's registers hold 256 KiB, which is more than its shared memory. Each thread starts all
//! its loads before it uses any, 16 bytes to an instruction, and a row has only as many warps as it needs.

use crate::online::{EMPTY, Part, merge};
use cuda_std::kernel;
use support::{
    Unroll, array_from_fn, fast,
    row::{self, MAX_THREADS, Share},
};

/// The softmax of each row. A thread holds `TURNS` packs of `N` logits.
///
/// # Safety
/// The launch has the [`Share::launch_shape`], and `N` divides `columns`. Both matrices have this size, and
/// start at a multiple of 16 bytes.
#[kernel(max_threads = MAX_THREADS, instances(<4, 8>, <1, 32>))]
pub unsafe fn fused<const N: usize, const TURNS: usize>(
    logits: &[f32],
    output: *mut f32,
    rows: usize,
    columns: usize,
) {
    let share = Share::<N, TURNS>::own(rows, columns);
    // SAFETY: the row is inside both matrices.
    let (from, to) = unsafe { (logits.as_ptr().add(share.start()), output.add(share.start())) };
    // SAFETY: the share gives only columns of the row, and each to one thread.
    let load = |column| unsafe { row::load::<f32, N>(from.add(column)) };
    // SAFETY: likewise.
    let store = |column, pack| unsafe { row::store::<f32, N>(to.add(column), pack) };

    let mut held = [[f32::NEG_INFINITY; N]; TURNS];
    for turn in (0..TURNS).unroll() {
        if let Some(column) = share.held(turn) {
            held[turn] = load(column);
        }
    }
    let of_held = exponentiate(held.as_flattened_mut());
    // Only a row of more than 32,768 has a rest.
    let own = share.rest().map(|column| exponentiate(&mut load(column))).fold(of_held, merge);
    // SAFETY: the whole block is here.
    let (max, sum) = unsafe { row::reduce(own, EMPTY, merge) };

    // What is held is relative to this thread's maximum, and one factor corrects that.
    let scale = fast::exp(of_held.0 - max) / sum;
    for turn in (0..TURNS).unroll() {
        if let Some(column) = share.held(turn) {
            store(column, array_from_fn(|i| held[turn][i] * scale));
        }
    }
    let scale = 1.0 / sum;
    for column in share.rest() {
        let pack = load(column);
        store(column, array_from_fn(|i| fast::exp(pack[i] - max) * scale));
    }
}

/// Replaces each logit with exp(x - their maximum).
#[inline(always)]
fn exponentiate(logits: &mut [f32]) -> Part {
    let (mut max, mut sum) = EMPTY;
    for i in (0..logits.len()).unroll() {
        max = max.max(logits[i]);
    }
    for i in (0..logits.len()).unroll() {
        logits[i] = fast::exp(logits[i] - max);
        sum += logits[i];
    }
    (max, sum)
}
