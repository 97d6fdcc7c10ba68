//! The kernel of `MersenneTwisterGP11213`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, Real, kernel, random::Philox};

/// Writes uniform numbers between 0 and 1. Each four depend only on their place, so there is no state to keep.
#[kernel]
pub fn uniform(generator: Philox, numbers: Output<[f32; 4]>) {
    for (i, four) in numbers.grid_stride() {
        *four = generator
            .draw([i as u32, (i >> 32) as u32, 0, 0])
            .map(|word| f32::from_fraction(u64::from(word) << 32));
    }
}
