//! Step 1: a digit is one bit. The keys with a 0 go first, and a scan tells each key its place.
//!
//! That takes 32 passes, each of which goes through memory several times.

use crate::{Destination, Pass};
use cuda_std::kernel;
use support::grid;

/// Writes 1 for each key whose bit is 0, and 0 for the others.
///
/// # Safety
/// The crate's launch contract, with a thread and a flag for each key.
#[kernel]
pub unsafe fn flag_zeros(keys: &[u32], pass: Pass, flags: *mut u32) {
    let tid = grid::thread_index() as usize;
    if let Some(&key) = keys.get(tid) {
        // SAFETY: the flag is this thread's.
        unsafe { flags.add(tid).write(1 - pass.bits(key) % 2) };
    }
}

/// Moves each key to its place, given the scan of the flags.
///
/// # Safety
/// The crate's launch contract, with a thread for each key. The other arrays are as long as `keys`,
/// but the values may both be null.
#[kernel]
pub unsafe fn split(
    keys: &[u32],
    pass: Pass,
    zeros_before: &[u32],
    sorted_keys: *mut u32,
    values: *const u32,
    sorted_values: *mut u32,
) {
    let (tid, last) = (grid::thread_index() as usize, keys.len() - 1);
    if let Some(&key) = keys.get(tid) {
        let all_zeros = zeros_before[last] + 1 - pass.bits(keys[last]) % 2;
        let ones_before = tid as u32 - zeros_before[tid];
        let to = if pass.bits(key) & 1 == 0 { zeros_before[tid] } else { all_zeros + ones_before };
        // SAFETY: each key gets another place.
        unsafe { Destination(sorted_keys, values, sorted_values).put(key, tid, to as usize) };
    }
}
