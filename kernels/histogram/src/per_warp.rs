//! Step 2, the SDK's algorithm for 256 bins: each warp has its own histogram in shared memory.
//!
//! Shared memory has 32 banks, which serve one word each at a time. With random data, three or four
//! of a warp's lanes want the same bank: a bank conflict, which serialises them.

use crate::{THREADS, bin, for_each_byte};
use cuda_std::{kernel, thread};
use support::{atomic, shared, warp};

const WARPS: usize = THREADS / 32;

/// Counts the bytes in each bin.
///
/// # Safety
/// The crate's launch contract.
#[kernel(max_threads = THREADS, instances(<64>, <256>))]
pub unsafe fn per_warp<const BINS: usize>(bytes: &[u8], counts: *mut u64) {
    let histograms = shared!([[u32; BINS]; WARPS]).cast::<u32>();
    let tid = thread::thread_idx_x() as usize;
    // SAFETY: barriers separate the clearing, the atomic additions and the reading.
    unsafe {
        (tid..WARPS * BINS).step_by(THREADS).for_each(|at| histograms.add(at).write(0));
        thread::sync_threads();

        let mine = histograms.add(warp::index() as usize * BINS);
        for_each_byte(bytes, |byte| _ = atomic::add_in_shared(mine.add(bin::<BINS>(byte)), 1));
        thread::sync_threads();

        if tid < BINS {
            let count: u32 = (0..WARPS).map(|warp| histograms.add(warp * BINS + tid).read()).sum();
            atomic::add(counts.add(tid), count.into());
        }
    }
}
