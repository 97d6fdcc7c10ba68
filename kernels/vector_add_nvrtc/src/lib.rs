//! The kernel of `vectorAdd_nvrtc`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Squares each value.
#[kernel]
pub fn square(values: Output<f32>) {
    if let Some((_, value)) = values.own() {
        *value *= *value;
    }
}
