//! Loads modules with the JIT compiler's error log switched on, which `cust` has no option for.

use crate::{failure, forward::forward};
use cust_raw::{
    CUjit_option,
    CUjit_option::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
    CUmodule, CUresult,
};
use std::{
    ffi::{CStr, c_uint, c_void},
    ptr, slice,
};

const LOG_BYTES: usize = 16 * 1024;

forward! {
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void) |_entry| {
        // SAFETY: this is the same call, with an empty list of options.
        unsafe { cuModuleLoadDataEx(module, image, 0, ptr::null_mut(), ptr::null_mut()) }
    };
    cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        keys: *mut CUjit_option,
        values: *mut *mut c_void
    ) |entry| {
        let (given_keys, given_values) = match count as usize {
            0 => (&[][..], &mut [][..]), // the pointers of an empty list may be null or dangle
            // SAFETY: the caller passes `count` of each.
            count => unsafe {
                (slice::from_raw_parts(keys, count), slice::from_raw_parts_mut(values, count))
            },
        };
        let (mut keys, mut values) = (given_keys.to_vec(), given_values.to_vec());
        let mut log = vec![0u8; LOG_BYTES + 1];
        if !keys.contains(&CU_JIT_ERROR_LOG_BUFFER) {
            keys.extend([CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]);
            values.extend([log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES)]);
        }
        // SAFETY: the two lists have the stated length, and the log outlives the call.
        let result = entry.call(|real| unsafe {
            real(module, image, keys.len() as c_uint, keys.as_mut_ptr(), values.as_mut_ptr())
        });
        // Some options are outputs.
        given_values.copy_from_slice(&values[..given_values.len()]);
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        if result != CUresult::CUDA_SUCCESS && !log.is_empty() {
            failure::explain(log.into_owned());
        }
        result
    };
}
