//! The slabs in shared memory, which the producer fills and the consumers empty in the same order.

use crate::{CLUSTER, ROWS};
use cuda_std::{shared::dynamic_shared_mem, thread};
use support::{
    hopper::{Barrier, ROW_BYTES, WGMMA_COLUMNS},
    memory::SharedAddress,
    warp,
};

const SLABS: usize = 4;
const SLAB_BYTES: usize = (ROWS + WGMMA_COLUMNS) * ROW_BYTES;
/// The TMA's swizzle goes by the address, and repeats after this many bytes.
const ALIGNMENT: usize = 1024;
const CONSUMER_WARPS: usize = 8;

pub const BYTES: usize = ALIGNMENT + SLABS * SLAB_BYTES + 2 * SLABS * size_of::<u64>();

/// A slab, as a pointer and as the hardware numbers it. A's rows come first, and then B's columns.
pub type Slab = (*const u8, SharedAddress);

/// One thread's place in the ring.
pub struct Ring {
    start: Slab,
    /// How many slabs it has been through.
    count: u32,
}

impl Ring {
    /// # Safety
    /// The block has [`BYTES`] of shared memory. A barrier of the cluster must come before any method.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        let shared = dynamic_shared_mem::<u8>();
        let skipped = SharedAddress::of(shared).align_offset(ALIGNMENT);
        let start =
            (shared.wrapping_add(skipped).cast_const(), SharedAddress::of(shared) + skipped);
        let own = Self { start, count: thread::thread_idx_x() };
        if own.count < SLABS as u32 {
            // SAFETY: each of the first threads sets up one slab's barriers. A slab is full when the
            // producer has arrived and the bytes have, and empty when both blocks have read theirs.
            unsafe {
                own.full().init(1);
                own.empty().init((CLUSTER * CONSUMER_WARPS) as u32);
            }
        }
        Self { start, count: 0 }
    }

    #[inline(always)]
    fn index(&self) -> usize {
        self.count as usize % SLABS
    }

    /// Each time round the ring is one phase of every barrier.
    #[inline(always)]
    fn lap(&self) -> u32 {
        self.count / SLABS as u32
    }

    #[inline(always)]
    fn full(&self) -> Barrier {
        Barrier(self.start.1 + (SLABS * SLAB_BYTES + 16 * self.index()))
    }

    #[inline(always)]
    fn empty(&self) -> Barrier {
        Barrier(self.full().0 + 8)
    }

    /// Waits for room for the next slab. Returns its place, and the barrier that its copies signal.
    ///
    /// # Safety
    /// One thread of each block makes this call, and the cluster then copies `bytes` to each.
    #[inline(always)]
    pub unsafe fn reserve(&mut self, bytes: usize) -> (SharedAddress, Barrier) {
        let reserved = (self.start.1 + self.index() * SLAB_BYTES, self.full());
        // SAFETY: the barriers have been set up.
        unsafe {
            self.empty().wait(self.lap().wrapping_sub(1));
            self.full().arrive_expecting(bytes as u32);
        }
        self.count = self.count.wrapping_add(1);
        reserved
    }

    /// Waits for the next slab, lets `read` have it, and gives it back.
    ///
    /// # Safety
    /// Every consumer warp makes this call, whole.
    #[inline(always)]
    pub unsafe fn consume(&mut self, read: impl FnOnce(Slab)) {
        let offset = self.index() * SLAB_BYTES;
        // SAFETY: the barriers have been set up, and no block exits before the cluster's last barrier.
        unsafe {
            self.full().wait(self.lap());
            read((self.start.0.add(offset), self.start.1 + offset));
            warp::sync();
            if warp::lane() < CLUSTER as u32 {
                self.empty().arrive_in(warp::lane());
            }
        }
        self.count = self.count.wrapping_add(1);
    }
}
