//! The tensor memory accelerator (TMA), which copies a box of a matrix on one thread's order.

use super::Barrier;
use crate::gpu_only;
use crate::memory::SharedAddress;
use cust_core::DeviceCopy;

/// The width of a box. In shared memory, the 16-byte chunk `c` of row `r` is at place `c ^ r % 8`.
pub const ROW_BYTES: usize = 128;

/// The driver's description of a matrix and of the size of its boxes. A kernel can take it from a buffer, or
/// from constant memory.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C, align(64))]
pub struct TensorMap([u64; 16]);

// SAFETY: it is only words, with no padding.
unsafe impl bytemuck::Zeroable for TensorMap {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for TensorMap {}

impl From<[u64; 16]> for TensorMap {
    fn from(words: [u64; 16]) -> Self {
        Self(words)
    }
}

impl TensorMap {
    /// A place for the driver to fill.
    pub const EMPTY: Self = Self([0; 16]);

    /// Starts to copy the box whose corner is at `row` and `column`. What is outside the matrix reads
    /// as zeros. The bytes count towards `barrier`.
    ///
    /// # Safety
    /// `to` must be a multiple of 1024 with room for the box, which nobody uses until `barrier` says.
    #[gpu_only]
    #[inline(always)]
    pub unsafe fn copy(
        map: *const Self,
        (row, column): (u32, u32),
        to: SharedAddress,
        barrier: Barrier,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            core::arch::asm!(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {{{}, {}}}], [{}];",
                in(reg32) to.0, in(reg64) map, in(reg32) column, in(reg32) row, in(reg32) barrier.0.0,
                options(nostack),
            );
        }
    }

    /// [`TensorMap::copy`] to the same place in each of the cluster's `BLOCKS`, with one read.
    ///
    /// # Safety
    /// The same, in every block.
    #[gpu_only]
    #[inline(always)]
    pub unsafe fn multicast<const BLOCKS: u32>(
        map: *const Self,
        (row, column): (u32, u32),
        to: SharedAddress,
        barrier: Barrier,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            core::arch::asm!(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{}], [{}, {{{}, {}}}], [{}], {};",
                in(reg32) to.0, in(reg64) map, in(reg32) column, in(reg32) row, in(reg32) barrier.0.0,
                in(reg16) (1u16 << BLOCKS) - 1,
                options(nostack),
            );
        }
    }
}
