//! Step 2: the sum starts before the maximum is known.
//!
//! A sum of exp(x - m) becomes one of exp(x - n) when it is multiplied by exp(m - n). So two parts of a row
//! can be merged, whatever their maxima. FlashAttention rests on the same step.

use crate::{THREADS, own_elements};
use support::{DeviceCell, block, fast, kernel};

/// Of some logits: their maximum, and their sum of exp(x - maximum).
pub type Part = (f32, f32);

/// No logits. A maximum of -inf would give NaN beside a masked logit, which is -inf too.
pub const EMPTY: Part = (f32::MIN, 0.0);

/// Both parts as one.
#[inline(always)]
pub fn merge((max_a, sum_a): Part, (max_b, sum_b): Part) -> Part {
    let max = max_a.max(max_b);
    (max, sum_a * fast::exp(max_a - max) + sum_b * fast::exp(max_b - max))
}

/// The softmax of each row. There is a block for each.
#[kernel(block = THREADS)]
pub fn online(logits: &[f32], output: &[DeviceCell<f32>], columns: usize) {
    let own = own_elements(columns).map(|i| (logits[i], 1.0)).fold(EMPTY, merge);
    let (max, sum) = block::reduce(own, merge);

    let scale = 1.0 / sum;
    for i in own_elements(columns) {
        output[i].set(fast::exp(logits[i] - max) * scale);
    }
}
