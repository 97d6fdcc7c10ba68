//! `wgmma` for FP8. The tensor cores add its products with only 14 bits. So a slab has accumulators of its own,
//! which are then *promoted*: added to the real ones by the plain cores. There are registers for 128 columns of
//! them, and meanwhile another warpgroup has the tensor cores.

use super::{
    ROW_BYTES,
    instruction::{Descriptor, as_group, pin},
    warpgroup::{Factor, Sums, steps, wait},
};
use crate::{Unroll, gpu_only, memory::SharedAddress, mma::Fp8};

/// The columns that are multiplied at a time.
pub const PART: usize = 128;
const FRAGMENTS: usize = PART / 8;

/// A slab's rows of A and columns of B, ready to be multiplied.
#[derive(Clone, Copy)]
pub struct Slab(Descriptor, Descriptor);

impl Slab {
    /// The whole warp makes this call.
    #[inline(always)]
    pub fn new(a: SharedAddress, b: SharedAddress) -> Self {
        Self(Descriptor::new(a, 0).uniform(), Descriptor::new(b, 0).uniform())
    }

    /// Adds the product of 64 rows and 128 or 256 `columns`. It calls `meanwhile` with each part's number, while
    /// that is under way: what a warpgroup does between its parts leaves the tensor cores idle.
    ///
    /// # Safety
    /// As for [`multiply_slab`](super::multiply_slab). `meanwhile` must not release this slab.
    #[inline(always)]
    pub unsafe fn multiply(
        self,
        sums: &mut Sums<Fp8>,
        columns: usize,
        mut meanwhile: impl FnMut(usize),
    ) {
        let (Self(a, b), mut own) = (self, [[0.0; 4]; FRAGMENTS]);
        for part in (0..columns / PART).unroll() {
            // SAFETY: as the caller promises, and nothing touches `own` until the wait.
            unsafe {
                as_group(
                    #[inline(always)]
                    || {
                        for deeper in steps().unroll() {
                            step(
                                &mut own,
                                (part, deeper),
                                a.at(deeper),
                                b.at(part * PART * ROW_BYTES + deeper),
                            );
                        }
                    },
                );
                meanwhile(part);
                wait::<0>();
            }
            pin(&mut own);
            let sums = &mut sums[part * FRAGMENTS..][..FRAGMENTS];
            for i in (0..4 * FRAGMENTS).unroll() {
                sums[i / 4][i % 4] += own[i / 4][i % 4];
            }
            pin(sums);
        }
    }
}

/// A later part overwrites the first one's registers. Given new ones, the assembler would spill.
#[gpu_only]
#[inline(always)]
unsafe fn step(own: &mut [[f32; 4]; FRAGMENTS], place: (usize, usize), a: u64, b: u64) {
    match place {
        (0, 0) => {
            wgmma!(128, "k32.f32.e4m3.e4m3", out own, "{a}, {b}, 0, 1, 1", a = in(reg64) a, b = in(reg64) b)
        }
        (_, 0) => {
            wgmma!(128, "k32.f32.e4m3.e4m3", inout own, "{a}, {b}, 0, 1, 1", a = in(reg64) a, b = in(reg64) b)
        }
        _ => {
            wgmma!(128, "k32.f32.e4m3.e4m3", inout own, "{a}, {b}, 1, 1, 1", a = in(reg64) a, b = in(reg64) b)
        }
    }
}

impl Factor for Fp8 {
    #[inline(always)]
    unsafe fn start(sums: &mut Sums<Self>, columns: usize, a: SharedAddress, b: SharedAddress) {
        // SAFETY: as the caller promises.
        unsafe { Slab::new(a, b).multiply(sums, columns, |_| ()) }
    }
}
