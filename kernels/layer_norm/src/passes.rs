//! Step 1: the definition, with a pass over the row for each part of it.

use crate::{Bf16, Element, Norm, THREADS, own_columns, own_row};
use support::{DeviceCell, block, kernel};

/// Normalises each row. There is a block for each.
#[kernel(block = THREADS, instances(<f32>, <Bf16>))]
pub fn passes<T: Element>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    output: &[DeviceCell<T>],
    norm: Norm,
) {
    let columns = weight.len();
    let (input, output) = (own_row(input, columns), own_row(output, columns));
    let origin = norm.origin(input[0]);
    let value = |column: usize| input[column].widen() - origin;
    let mean_of = |own_sum: f32| block::reduce(own_sum, |a, b| a + b) / columns as f32;

    let mean = if norm.is_centred { mean_of(own_columns(columns).map(value).sum()) } else { 0.0 };

    let square = |column| (value(column) - mean) * (value(column) - mean);
    let scale = norm.scale(mean_of(own_columns(columns).map(square).sum()));

    for column in own_columns(columns) {
        let normal = (value(column) - mean) * scale;
        output[column].set(T::narrow(normal * weight[column].widen() + bias[column].widen()));
    }
}
