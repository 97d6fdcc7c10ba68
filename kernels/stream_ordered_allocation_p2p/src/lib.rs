//! The kernel of `streamOrderedAllocationP2P`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Writes `input` to `output`, last element first.
#[kernel]
pub fn reverse(input: &[u32], output: Output<u32>) {
    for (i, output) in output.grid_stride() {
        *output = input[input.len() - 1 - i];
    }
}
