//! A block's shared memory: slabs that the producer fills and the consumers empty in the same order, room
//! for each consumer's strips, and two barriers for each slab.

use super::Tiling;
use core::marker::PhantomData;
use cuda_std::{shared::dynamic_shared_mem, thread};
use support::{hopper::Barrier, memory::SharedAddress, warp};

/// The TMA's swizzle goes by the address, and repeats after this many bytes.
const ALIGNMENT: usize = 1024;
/// The most shared memory of a block.
const MAX_BYTES: usize = 227 << 10;

/// Somewhere in shared memory, as a pointer and as the hardware numbers it.
#[derive(Clone, Copy)]
pub struct Place(pub *mut u8, pub SharedAddress);

impl Place {
    #[inline(always)]
    pub fn skip(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes), self.1 + bytes)
    }
}

/// One thread's position in the ring.
#[derive(Clone, Copy)]
pub struct Ring<S> {
    start: Place,
    index: u32,
    /// Each time round the ring is one phase of every barrier.
    lap: u32,
    tiling: PhantomData<S>,
}

impl<S: Tiling> Ring<S> {
    const STAGING: usize = S::SLABS * S::SLAB_BYTES;
    /// For each consumer: two boxes if there is room, or else one.
    pub const STAGING_BYTES: usize =
        if 2 * ALIGNMENT + Self::STAGING + S::ALL_CONSUMERS * 4096 <= MAX_BYTES {
            4096
        } else {
            2048
        };
    const BARRIERS: usize = Self::STAGING + S::ALL_CONSUMERS * Self::STAGING_BYTES;
    pub const BYTES: usize = ALIGNMENT + Self::BARRIERS + 2 * S::SLABS * size_of::<u64>();

    /// A slab is full when that many `producers` have arrived, and any bytes that they expect.
    ///
    /// # Safety
    /// The whole block makes this call, and a barrier of the cluster comes before any method.
    #[inline(always)]
    pub unsafe fn new(producers: u32) -> Self {
        let shared = dynamic_shared_mem::<u8>();
        let address = SharedAddress::of(shared);
        let start = Place(shared, address).skip(address.align_offset(ALIGNMENT));
        let own = Self { start, index: thread::thread_idx_x(), lap: 0, tiling: PhantomData };
        if own.index < S::SLABS as u32 {
            // SAFETY: each of the first threads sets up one slab's barriers.
            unsafe {
                own.full().init(producers);
                own.empty().init((if S::GATHERS { 32 } else { S::CLUSTER } * S::CONSUMERS) as u32);
            }
        }
        Self { index: 0, ..own }
    }

    #[inline(always)]
    pub fn slabs(self) -> Place {
        self.start
    }

    #[inline(always)]
    pub fn staging(self, consumer: usize) -> Place {
        self.start.skip(Self::STAGING + consumer * Self::STAGING_BYTES)
    }

    #[inline(always)]
    pub fn full(self) -> Barrier {
        Barrier(self.start.1 + (Self::BARRIERS + 16 * self.index as usize))
    }

    #[inline(always)]
    fn empty(self) -> Barrier {
        Barrier(self.full().0 + 8)
    }

    #[inline(always)]
    fn slab(self) -> Place {
        self.start.skip(self.index as usize * S::SLAB_BYTES)
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        let wraps = self.index + 1 == S::SLABS as u32;
        (self.index, self.lap) =
            if wraps { (0, self.lap.wrapping_add(1)) } else { (self.index + 1, self.lap) };
    }

    /// Passes over the other team's `slabs`.
    #[inline(always)]
    pub fn skip(&mut self, slabs: u32) {
        let ahead = self.index + slabs;
        (self.index, self.lap) =
            (ahead % S::SLABS as u32, self.lap.wrapping_add(ahead / S::SLABS as u32));
    }

    /// Waits until a team in each block of the cluster has released this slab.
    #[inline(always)]
    pub unsafe fn reserve(self) -> Place {
        // SAFETY: the barriers have been set up.
        unsafe { self.empty().wait(self.lap.wrapping_sub(1)) };
        self.slab()
    }

    /// Waits until this slab is full.
    #[inline(always)]
    pub unsafe fn acquire(self) -> Place {
        // SAFETY: the barriers have been set up.
        unsafe { self.full().wait(self.lap) };
        self.slab()
    }

    /// # Safety
    /// Every warp of a team makes this call, whole, once it has read this slab.
    #[inline(always)]
    pub unsafe fn release(self) {
        // SAFETY: no block exits before the cluster's last barrier.
        unsafe {
            warp::sync();
            // `compute-sanitizer` orders a gatherer's writes only after the reads of lanes that have arrived.
            if S::GATHERS || warp::lane() < S::CLUSTER as u32 {
                if S::CLUSTER > 1 {
                    self.empty().arrive_in(warp::lane())
                } else {
                    self.empty().arrive()
                }
            }
        }
    }
}
