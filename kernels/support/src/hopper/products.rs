//! Hopper's tensor-core instructions.

use crate::gpu_only;
use crate::{
    memory::SharedAddress,
    mma::{bf16, f16},
};

/// The rows of A that a warpgroup takes: 16 to a warp.
pub const WGMMA_ROWS: usize = 64;
/// The columns of B that a warpgroup takes.
pub const WGMMA_COLUMNS: usize = 256;

/// A thread's share of a warpgroup's sums: for each 8 columns, a fragment as in [`crate::mma`].
type Sums = [[f32; 4]; WGMMA_COLUMNS / 8];

/// A 16-bit type that `wgmma` multiplies.
pub trait Half {
    #[doc(hidden)]
    unsafe fn wgmma(sums: &mut Sums, a: u64, b: u64);
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Half for $ty {
            #[gpu_only]
            #[inline(always)]
            unsafe fn wgmma(sums: &mut Sums, a: u64, b: u64) {
                wgmma!($ty sums a b:
                    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22
                    23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44
                    45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66
                    67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88
                    89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109 110
                    111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127
                );
            }
        }
    )*};
}

/// The instruction names each of its 128 registers.
#[cfg(target_os = "cuda")]
macro_rules! wgmma {
    ($ty:ident $sums:ident $a:ident $b:ident: $($i:literal)*) => {
        // SAFETY: as the caller of `multiply_slab` promises.
        unsafe {
            core::arch::asm!(
                concat!(
                    "wgmma.mma_async.sync.aligned.m64n256k16.f32.", stringify!($ty), ".", stringify!($ty),
                    " {{{0}", $(", {", $i, "}",)* "}}, {128}, {129}, 1, 1, 1, 0, 0;",
                ),
                inout(reg32) $sums[0][0], $(inout(reg32) $sums[$i / 4][$i % 4],)*
                in(reg64) $a, in(reg64) $b,
                options(nostack),
            )
        }
    };
}

halves!(f16 bf16);

/// Adds the product of 64 rows of A and 256 columns of B, which the tensor cores read straight from
/// shared memory: `wgmma`. Both are laid out as a [`TensorMap`](super::TensorMap) copies them.
///
/// # Safety
/// The whole warpgroup must make this call together. Both addresses must be multiples of 1024, with
/// that many rows, which nobody is writing.
#[gpu_only]
#[inline(always)]
pub unsafe fn multiply_slab<T: Half>(sums: &mut Sums, a: SharedAddress, b: SharedAddress) {
    use super::ROW_BYTES;
    use crate::{Unroll, mma::DEPTH_BYTES};

    // In units of 16 bytes: the address, and the distance between lots of 8 rows. Then the swizzle.
    let describe = |start: SharedAddress| {
        u64::from(start.0 % (1 << 18) / 16) | (8 * ROW_BYTES as u64 / 16) << 32 | 1 << 62
    };
    // SAFETY: as the caller promises. The instructions run in the background, and the sums are not
    // touched until the wait.
    unsafe {
        core::arch::asm!("wgmma.fence.sync.aligned;", options(nostack));
        for step in (0..ROW_BYTES / DEPTH_BYTES).unroll() {
            let deeper = (step * DEPTH_BYTES / 16) as u64;
            T::wgmma(sums, describe(a) + deeper, describe(b) + deeper);
        }
        core::arch::asm!(
            "wgmma.commit_group.sync.aligned;",
            "wgmma.wait_group.sync.aligned 0;",
            options(nostack),
        );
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
