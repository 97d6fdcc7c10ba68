//! Step 2: the variance starts before the mean is known.
//!
//! The mean of the squares less the square of the mean would also take one pass, but it subtracts two large
//! numbers that are nearly equal. Welford's method sums squares about the mean so far, and corrects them
//! whenever that moves.

use crate::{Bf16, Element, Norm, THREADS, own_columns, own_row};
use support::{DeviceCell, block, kernel};

/// Of some values: their count, their mean, and their sum of squares about that mean.
type Part = (f32, f32, f32);

/// Both parts as one.
#[inline(always)]
fn merge((count_a, mean_a, squares_a): Part, (count_b, mean_b, squares_b): Part) -> Part {
    let (count, gap) = (count_a + count_b, mean_b - mean_a);
    let shift = gap * (count_b / count.max(1.0));
    (count, mean_a + shift, squares_a + squares_b + gap * shift * count_a)
}

/// Normalises each row. There is a block for each.
#[kernel(block = THREADS, instances(<f32>, <Bf16>))]
pub fn welford<T: Element>(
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

    let own = own_columns(columns).map(|it| (1.0, value(it), 0.0)).fold((0.0, 0.0, 0.0), merge);
    let (count, mean, squares) = block::reduce(own, merge);
    let (mean, scale) = match norm.is_centred {
        true => (mean, norm.scale(squares / count)),
        false => (0.0, norm.scale(squares / count + mean * mean)),
    };

    for column in own_columns(columns) {
        let normal = (value(column) - mean) * scale;
        output[column].set(T::narrow(normal * weight[column].widen() + bias[column].widen()));
    }
}
