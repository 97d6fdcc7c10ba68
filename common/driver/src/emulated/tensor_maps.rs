//! Tensor maps, for the TMA.

use super::{emulate, invalid, listed, unsupported};
use crate::sys::*;
use emulator::TensorMap;
use std::{array, ffi::c_uint};

/// A list for the dimensions that a map has, with 1 for the others.
fn padded<T: Copy + From<u8>, const N: usize>(list: &[T]) -> [T; N] {
    array::from_fn(|axis| list.get(axis).copied().unwrap_or(1.into()))
}

emulate! {
    machine;
    #[newer] cuTensorMapEncodeTiled(
        map: [u64; 16] => out, data_type: c_uint, rank: c_uint, address: CUdeviceptr, sizes: *const u64, strides: *const u64,
        box_sizes: *const u32, steps: *const u32, interleave: c_uint, swizzle: c_uint, _promotion: c_uint, fill: c_uint
    ) {
        if machine.card().target < 90 {
            return unsupported(format_args!("tensor maps as {}: set CUDA_SAMPLES_EMULATOR_CARD=sm_90", machine.card()));
        }
        let count = rank.clamp(1, 5) as usize;
        // SAFETY: the caller passes one of each for each dimension, but no stride for the first.
        let (sizes, strides, box_sizes, steps) =
            unsafe { (listed(sizes, count)?, listed(strides, count - 1)?, listed(box_sizes, count)?, listed(steps, count)?) };
        if interleave != 0 || fill != 0 || steps.iter().any(|&step| step != 1) {
            return unsupported(format_args!("tensor maps that interleave, skip elements or fill with NaNs"));
        }
        let (sizes, strides, box_sizes) = (padded(sizes), padded(strides), padded(box_sizes));
        map.set(TensorMap { data_type, rank, address, sizes, strides, box_sizes, swizzle }.encode().or_else(invalid)?)
    }
}
