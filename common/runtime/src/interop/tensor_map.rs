//! Describes a matrix to Hopper's copy engine. The driver's function for that is newer than `cust`.

use crate::{Error, Result, devices, raw};
use cust::{
    memory::{DeviceBuffer, DeviceCopy},
    sys,
};
use std::{ffi::c_void, mem, ptr};

#[repr(C, align(64))]
struct Map([u64; 16]);

/// `cuTensorMapEncodeTiled`. The last four are the interleave, swizzle, L2 promotion and fill.
type Encode = unsafe extern "C" fn(
    *mut Map,
    u32,
    u32,
    u64,
    *const u64,
    *const u64,
    *const u32,
    *const u32,
    u32,
    u32,
    u32,
    u32,
) -> i32;

const FIRST_CUDA: (u32, u32) = (12, 0);
const SWIZZLE_128_BYTES: u32 = 3;
const FETCH_128_BYTES_TO_L2: u32 = 2;

/// The words of a `support::hopper::TensorMap` for a row-major `matrix`, whose rows are a multiple of
/// 16 bytes. It is copied in boxes of `box_rows` by `box_columns`, which are 128 bytes wide. It needs
/// a driver for CUDA 12.0.
pub fn tensor_map<T: DeviceCopy>(
    matrix: &DeviceBuffer<T>,
    columns: usize,
    (box_rows, box_columns): (usize, usize),
) -> Result<[u64; 16]> {
    if devices::driver_version()? < FIRST_CUDA {
        let advice = diagnosis::driver_advice(FIRST_CUDA);
        return Err(Error::waived(format!("the driver has no tensor maps\n{advice}")));
    }
    let mut address: *mut c_void = ptr::null_mut();
    // SAFETY: the name is terminated, and `address` is an out-parameter.
    raw(unsafe {
        sys::cuGetProcAddress(c"cuTensorMapEncodeTiled".as_ptr(), &mut address, 12_000, 0)
    })?;
    // SAFETY: that is the function's signature in CUDA 12.0, the version asked for.
    let encode = unsafe { mem::transmute::<*mut c_void, Option<Encode>>(address) }
        .ok_or_else(|| Error::waived("the driver has no tensor maps"))?;

    // The engine only moves the elements, so it is told of unsigned numbers of their size.
    let kind = match size_of::<T>() {
        1 => 0,
        2 => 1,
        4 => 2,
        8 => 4,
        size => return Err(Error::new(format!("a tensor map has no elements of {size} bytes"))),
    };
    let sizes = [columns, matrix.len().checked_div(columns).unwrap_or(0)].map(|size| size as u64);
    let (pitch, box_sizes) =
        (sizes[0] * size_of::<T>() as u64, [box_columns as u32, box_rows as u32]);
    let (mut map, start) = (Map([0; 16]), matrix.as_device_ptr().as_raw());
    // SAFETY: each list is as long as two dimensions need.
    let code = unsafe {
        encode(
            &mut map,
            kind,
            2,
            start,
            sizes.as_ptr(),
            &pitch,
            box_sizes.as_ptr(),
            [1, 1].as_ptr(),
            0,
            SWIZZLE_128_BYTES,
            FETCH_128_BYTES_TO_L2,
            0,
        )
    };
    match code {
        0 => Ok(map.0),
        code => Err(Error::new(format!("cuTensorMapEncodeTiled failed with error {code}"))),
    }
}
