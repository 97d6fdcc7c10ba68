//! Step 3: each *lane* has its own histogram, which it shares with that lane of the other warps.
//!
//! The 32 counters of a bin lie side by side, so a lane always uses its own bank. There are no bank
//! conflicts, and the speed does not depend on the data.

use crate::{THREADS, bin, for_each_byte};
use cuda_std::{kernel, thread};
use support::{atomic, shared, warp};

/// Counts the bytes in each bin.
///
/// # Safety
/// The crate's launch contract.
#[kernel(max_threads = THREADS, instances(<64>, <256>))]
pub unsafe fn per_lane<const BINS: usize>(bytes: &[u8], counts: *mut u64) {
    let histograms = shared!([[u32; 32]; BINS]).cast::<u32>();
    let tid = thread::thread_idx_x() as usize;
    // SAFETY: barriers separate the clearing, the atomic additions and the reading.
    unsafe {
        (tid..BINS * 32).step_by(THREADS).for_each(|at| histograms.add(at).write(0));
        thread::sync_threads();

        let mine = histograms.add(warp::lane() as usize);
        for_each_byte(bytes, |byte| _ = atomic::add_in_shared(mine.add(bin::<BINS>(byte) * 32), 1));
        thread::sync_threads();

        if tid < BINS {
            // Each thread starts at another lane's counter, to avoid bank conflicts.
            let count: u32 =
                (0..32).map(|i| histograms.add(tid * 32 + (tid + i) % 32).read()).sum();
            atomic::add(counts.add(tid), count.into());
        }
    }
}
