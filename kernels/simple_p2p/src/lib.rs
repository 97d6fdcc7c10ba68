//! The kernel of `simpleP2P`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Writes twice `input` to `output`. Nothing here says which GPU either is on.
#[kernel]
pub fn double(input: &[f32], output: Output<f32>) {
    for (i, output) in output.grid_stride() {
        *output = 2.0 * input[i];
    }
}
