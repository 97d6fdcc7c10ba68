//! Step 1: every thread adds straight to the result, in global memory.
//!
//! The whole grid contends for a few hundred counters.

use crate::{bin, for_each_byte};
use cuda_std::kernel;
use support::atomic;

/// Counts the bytes in each bin.
///
/// # Safety
/// The crate's launch contract.
#[kernel(instances(<64>, <256>))]
pub unsafe fn global<const BINS: usize>(bytes: &[u8], counts: *mut u64) {
    // SAFETY: a bin is below `BINS`, and every access is atomic.
    unsafe { for_each_byte(bytes, |byte| _ = atomic::add(counts.add(bin::<BINS>(byte)), 1)) }
}
