//! `wgmma`: a warpgroup's multiplication, which reads shared memory by itself and runs in the background.

use super::{
    ROW_BYTES,
    instruction::{Descriptor, as_group},
};
use crate::{
    Unroll, gpu_only,
    memory::SharedAddress,
    mma::{DEPTH_BYTES, Element, Tf32, bf16, f16},
};

/// A thread's share of the accumulators: for each 8 of up to 256 columns, a fragment as in [`crate::mma`].
pub(super) type Sums<T> = [[<T as Element>::Sum; 4]; 32];

/// A type that `wgmma` multiplies: [`f16`](struct@f16), [`bf16`], [`Tf32`], [`Fp8`](crate::mma::Fp8) or `i8`.
pub trait Factor: Element {
    /// # Safety
    /// As for [`start`].
    #[doc(hidden)]
    unsafe fn start(sums: &mut Sums<Self>, columns: usize, a: SharedAddress, b: SharedAddress);
}

/// How far into a slab each of its `wgmma`s starts.
#[inline(always)]
pub(super) fn steps() -> impl Iterator<Item = usize> {
    (0..ROW_BYTES / DEPTH_BYTES).map(|step| step * DEPTH_BYTES)
}

macro_rules! factors {
    ($($ty:ty: $types:literal $text:literal;)*) => {$(
        impl Factor for $ty {
            #[inline(always)]
            unsafe fn start(sums: &mut Sums<Self>, columns: usize, a: SharedAddress, b: SharedAddress) {
                #[gpu_only]
                #[inline(always)]
                unsafe fn add(sums: &mut Sums<$ty>, columns: usize, a: u64, b: u64) {
                    match columns {
                        64 => wgmma!(64, $types, inout sums, $text, a = in(reg64) a, b = in(reg64) b),
                        128 => wgmma!(128, $types, inout sums, $text, a = in(reg64) a, b = in(reg64) b),
                        192 => wgmma!(192, $types, inout sums, $text, a = in(reg64) a, b = in(reg64) b),
                        _ => wgmma!(256, $types, inout sums, $text, a = in(reg64) a, b = in(reg64) b),
                    }
                }
                let (a, b) = (Descriptor::new(a, 0), Descriptor::new(b, 0));
                // SAFETY: as the caller promises.
                unsafe {
                    as_group(#[inline(always)] || {
                        for deeper in steps().unroll() {
                            add(sums, columns, a.at(deeper), b.at(deeper));
                        }
                    });
                }
            }
        }
    )*};
}

factors! {
    f16: "k16.f32.f16.f16" "{a}, {b}, 1, 1, 1, 0, 0";
    bf16: "k16.f32.bf16.bf16" "{a}, {b}, 1, 1, 1, 0, 0";
    Tf32: "k8.f32.tf32.tf32" "{a}, {b}, 1, 1, 1";
    i8: "k32.s32.s8.s8" "{a}, {b}, 1";
}

/// Starts to add the product of 64 rows of A and 64, 128, 192 or 256 `columns` of B, as one group. For FP8
/// they are 128 or 256.
///
/// # Safety
/// As for [`multiply_slab`](super::multiply_slab). Until [`wait`] says that it is done, only further calls
/// of this may touch the `sums`.
#[inline(always)]
pub unsafe fn start<T: Factor>(
    sums: &mut Sums<T>,
    columns: usize,
    a: SharedAddress,
    b: SharedAddress,
) {
    // SAFETY: as the caller promises.
    unsafe { T::start(sums, columns, a, b) }
}

/// [`start`] for 128 rows and 128 columns of `i8`. Warp `w` gets the 32 rows from `32 * w` on, as two rows of
/// 16 fragments.
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn start_square(sums: &mut Sums<i8>, a: SharedAddress, b: SharedAddress) {
    /// One `wgmma` takes the upper `half` of every fragment, which is every second lot of 8 rows, or the lower.
    #[inline(always)]
    unsafe fn add(sums: &mut Sums<i8>, half: usize, a: u64, b: u64) {
        let place = |i: usize| (i % 4 / 2 * 16 + i / 4, 2 * half + i % 2);
        let mut own = [[0; 4]; 16];
        for (i, (fragment, at)) in (0..64).unroll().map(|i| (i, place(i))) {
            own[i / 4][i % 4] = sums[fragment][at];
        }
        wgmma!(128, "k32.s32.s8.s8", inout own, "{a}, {b}, 1", a = in(reg64) a, b = in(reg64) b);
        for (i, (fragment, at)) in (0..64).unroll().map(|i| (i, place(i))) {
            sums[fragment][at] = own[i / 4][i % 4];
        }
    }
    let (a, b) = (Descriptor::new(a, 0), Descriptor::new(b, 0));
    // SAFETY: as the caller promises. Once the loops are unrolled, `own` only names some of the same registers.
    unsafe {
        as_group(
            #[inline(always)]
            || {
                for deeper in steps().unroll() {
                    for half in (0..2).unroll() {
                        add(
                            sums,
                            half,
                            a.every_second_lot(half * 8 * ROW_BYTES + deeper),
                            b.at(deeper),
                        );
                    }
                }
            },
        );
    }
}

/// Waits for all but the latest `PENDING` groups.
///
/// # Safety
/// The whole warpgroup must make this call together.
#[gpu_only]
#[inline(always)]
pub unsafe fn wait<const PENDING: usize>() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("wgmma.wait_group.sync.aligned {};", const PENDING, options(nostack))
    }
}

/// Waits until the other of two warpgroups has called [`give_turn`] for this one, which is 0 or 1.
///
/// # Safety
/// The whole warpgroup makes this call, and nothing else uses the block's barriers 1 and 2.
#[gpu_only]
#[inline(always)]
pub unsafe fn await_turn(own: u32) {
    // SAFETY: as the caller promises.
    unsafe { core::arch::asm!("bar.sync {}, 256;", in(reg32) 1 + own, options(nostack)) }
}

/// Lets the `other` warpgroup past [`await_turn`] once, and goes on.
///
/// # Safety
/// The same, and the other has used up any turn that it was given before.
#[gpu_only]
#[inline(always)]
pub unsafe fn give_turn(other: u32) {
    // SAFETY: as the caller promises.
    unsafe { core::arch::asm!("bar.arrive {}, 256;", in(reg32) 1 + other, options(nostack)) }
}

/// How many registers a thread has after [`shrink`], and after [`grow`].
pub trait Registers {
    const FEW: usize;
    const MANY: usize;
}

/// [`shrink_registers`](super::shrink_registers), for generic code.
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn shrink<R: Registers>() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("setmaxnreg.dec.sync.aligned.u32 {};", const R::FEW, options(nostack))
    }
}

/// [`grow_registers`](super::grow_registers), for generic code.
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn grow<R: Registers>() {
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!("setmaxnreg.inc.sync.aligned.u32 {};", const R::MANY, options(nostack))
    }
}
