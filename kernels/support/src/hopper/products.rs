//! Hopper's tensor-core instructions.

use super::warpgroup::{Factor, Sums};
use crate::gpu_only;
use crate::{
    memory::SharedAddress,
    mma::{bf16, f16},
};

/// The rows of A that a warpgroup takes: 16 to a warp.
pub const WGMMA_ROWS: usize = 64;
/// The columns of B that a warpgroup takes.
pub const WGMMA_COLUMNS: usize = 256;

/// A [`Factor`] of 16 bits.
pub trait Half: Factor<Sum = f32> {}

impl Half for f16 {}
impl Half for bf16 {}

/// Adds the product of 64 rows of A and 256 columns of B, which the tensor cores read straight from
/// shared memory: `wgmma`. Both are laid out as a [`TensorMap`](super::TensorMap) copies them. A
/// thread's `sums` are a fragment for each 8 columns, as in [`crate::mma`].
///
/// # Safety
/// The whole warpgroup must make this call together. Both addresses must be multiples of 1024, with
/// that many rows, which nobody is writing.
#[gpu_only]
#[inline(always)]
pub unsafe fn multiply_slab<T: Factor>(sums: &mut Sums<T>, a: SharedAddress, b: SharedAddress) {
    // SAFETY: as the caller promises, and the sums are not touched until the wait.
    unsafe {
        super::warpgroup::start::<T>(sums, WGMMA_COLUMNS, a, b);
        super::warpgroup::wait::<0>();
    }
}

/// `mma.sync` for 16 rows, 8 columns and a depth of 8 `f64`s, at twice the rate of the older shape.
///
/// The fragments are as in [`crate::mma`].
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[gpu_only]
#[inline(always)]
pub unsafe fn mma_f64(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};",
            inout(reg64) sums[0], inout(reg64) sums[1], inout(reg64) sums[2], inout(reg64) sums[3],
            in(reg64) a[0], in(reg64) a[1], in(reg64) a[2], in(reg64) a[3], in(reg64) b[0], in(reg64) b[1],
            options(nomem, nostack),
        );
    }
}
