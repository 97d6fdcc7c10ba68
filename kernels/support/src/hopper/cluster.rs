//! Clusters: neighbouring blocks that run at the same time, and can reach each other's shared memory.
//! `#[kernel(cluster_blocks = N)]` makes them.

use crate::gpu_only;

/// A barrier for the whole cluster. Its threads then see each other's writes and new barriers.
///
/// # Safety
/// Every thread of the cluster must make this call.
#[gpu_only]
#[inline(always)]
pub unsafe fn sync() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("barrier.cluster.arrive;", "barrier.cluster.wait;", options(nostack))
    }
}
