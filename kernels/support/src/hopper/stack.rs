//! The TMA's copies from and to a *stack* of matrices, whose [`TensorMap`] has three dimensions. A box's
//! `corner` is its column, its row and its matrix.

use super::{Barrier, TensorMap};
use crate::{gpu_only, memory::SharedAddress};

/// One of the maps that the kernel's first argument starts with. The TMA reads it where it is, as it does
/// CUDA C++'s `__grid_constant__`.
///
/// # Safety
/// The call must be inlined into a kernel with such an argument.
#[gpu_only]
#[inline(always)]
pub unsafe fn argument(index: usize) -> *const TensorMap {
    let maps: *const TensorMap;
    // SAFETY: it only takes an address. The link step puts in the parameter's name, and aligns it.
    unsafe {
        core::arch::asm!(
            "mov.u64 {0}, __link_first_parameter; cvta.param.u64 {0}, {0};",
            out(reg64) maps,
            options(pure, nomem, nostack),
        );
    }
    maps.wrapping_add(index)
}

/// As [`TensorMap::copy`].
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn load(
    map: *const TensorMap,
    [x, y, z]: [u32; 3],
    to: SharedAddress,
    barrier: Barrier,
) {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {{{}, {}, {}}}], [{}];",
            in(reg32) to.0, in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) barrier.0.0,
            options(nostack),
        );
    }
}

/// As [`TensorMap::multicast`].
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn multicast(
    map: *const TensorMap,
    [x, y, z]: [u32; 3],
    to: SharedAddress,
    barrier: Barrier,
    blocks: u32,
) {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{}], [{}, {{{}, {}, {}}}], [{}], {};",
            in(reg32) to.0, in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) barrier.0.0,
            in(reg16) (1u16 << blocks) - 1,
            options(nostack),
        );
    }
}

/// Starts to write as much of a box as is inside the matrix.
///
/// # Safety
/// `from` must be a multiple of 1024, with a box that has been [fenced](fence_shared). It must stay as it is
/// until this thread has [waited](wait_for_reads).
#[gpu_only]
#[inline(always)]
pub unsafe fn store(map: *const TensorMap, [x, y, z]: [u32; 3], from: SharedAddress) {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [{}, {{{}, {}, {}}}], [{}];",
            in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) from.0,
            options(nostack),
        );
    }
}

/// [`store`] that adds the box to what is there, as numbers of the map's type.
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn add(map: *const TensorMap, [x, y, z]: [u32; 3], from: SharedAddress) {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group [{}, {{{}, {}, {}}}], [{}];",
            in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) from.0,
            options(nostack),
        );
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident = $($instruction:literal)+;)*) => {$(
        $(#[$doc])*
        #[gpu_only]
        #[inline(always)]
        pub fn $name() {
            // SAFETY: it only counts, waits or orders.
            unsafe { core::arch::asm!($($instruction,)+ options(nostack)) }
        }
    )*};
}

instructions! {
    /// Makes a group of the stores that this thread has started since the last one.
    end_group = "cp.async.bulk.commit_group;";
    /// Waits until all this thread's groups have been written, and orders its later accesses after them.
    wait_for_stores = "cp.async.bulk.wait_group 0;" "fence.proxy.async.global;";
    /// Orders the TMA's and `wgmma`'s later accesses of shared memory after this thread's.
    fence_shared = "fence.proxy.async.shared::cta;";
    /// Orders the TMA's later stores after the accesses of global memory that this thread knows of.
    fence_global = "fence.proxy.async.global;";
}

/// Waits until all but the latest `PENDING` of this thread's groups have left shared memory.
#[gpu_only]
#[inline(always)]
pub fn wait_for_reads<const PENDING: usize>() {
    // SAFETY: it only waits.
    unsafe {
        core::arch::asm!("cp.async.bulk.wait_group.read {};", const PENDING, options(nostack))
    }
}
