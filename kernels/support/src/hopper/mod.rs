//! What only `sm_90a` has: clusters, barriers in shared memory, the TMA, and matrix
//! multiplication by four warps together.

#[macro_use]
mod instruction;

#[doc(hidden)]
pub mod attention;
mod barrier;
pub mod cluster;
mod products;
#[doc(hidden)]
pub mod promotion;
#[doc(hidden)]
pub mod stack;
mod tensor_copy;
#[doc(hidden)]
pub mod warpgroup;

pub use barrier::Barrier;
#[doc(hidden)]
pub use products::Half;
pub use products::{WGMMA_COLUMNS, WGMMA_ROWS, mma_f64, multiply_slab};
pub use tensor_copy::{ROW_BYTES, TensorMap};
pub use warpgroup::Factor;

use crate::gpu_only;

/// The threads of a warpgroup: four neighbouring warps, of which the first is a multiple of 4.
pub const WARPGROUP: usize = 128;

/// Gives up all but `COUNT` registers of each thread, for another warpgroup to take.
///
/// # Safety
/// The whole warpgroup must make this call together. `COUNT` is a multiple of 8, from 24.
#[gpu_only]
#[inline(always)]
pub unsafe fn shrink_registers<const COUNT: usize>() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT, options(nostack))
    }
}

/// Waits until each thread can have `COUNT` registers, and takes them.
///
/// The assembler makes no use of them in a kernel that can panic.
///
/// # Safety
/// As for [`shrink_registers`], and other warpgroups of the block must give up enough.
#[gpu_only]
#[inline(always)]
pub unsafe fn grow_registers<const COUNT: usize>() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT, options(nostack))
    }
}
