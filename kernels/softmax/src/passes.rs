//! Step 1: the definition, with a pass over the row for each part of it.

use crate::{THREADS, own_elements};
use support::{DeviceCell, block, fast, kernel};

/// The softmax of each row. There is a block for each.
#[kernel(block = THREADS)]
pub fn passes(logits: &[f32], output: &[DeviceCell<f32>], columns: usize) {
    let max = own_elements(columns).map(|i| logits[i]).fold(f32::NEG_INFINITY, f32::max);
    let max = block::reduce(max, f32::max);

    let sum: f32 = own_elements(columns).map(|i| fast::exp(logits[i] - max)).sum();
    let scale = 1.0 / block::reduce(sum, |a, b| a + b);

    for i in own_elements(columns) {
        output[i].set(fast::exp(logits[i] - max) * scale);
    }
}
