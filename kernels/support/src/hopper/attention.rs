//! The two products of attention with `wgmma`, and a turnstile for two warpgroups.
//!
//! A tile is [`TILE`] rows of a matrix, in *panels* of 64 columns, each as a
//! [`TensorMap`](super::TensorMap) copies it.

use super::ROW_BYTES;
use crate::{
    Unroll,
    attention::Fragments,
    gpu_only,
    memory::SharedAddress,
    mma::{self, DEPTH_BYTES, bf16, f16},
};

/// The rows of a tile.
pub const TILE: usize = 128;
/// From one panel of a tile to the next.
pub const PANEL_BYTES: usize = TILE * ROW_BYTES;

/// A thread's share of 64 queries' scores for a tile of keys.
pub type Scores = Fragments<{ TILE / 8 }>;
/// The same as a left factor.
pub type Weights = [mma::A; TILE / 16];

/// A type that these products take. The operands in shared memory are descriptors.
#[allow(clippy::missing_safety_doc)] // as for the functions below
pub trait Products {
    unsafe fn set_scores(scores: &mut Scores, q: u64, k: u64);
    unsafe fn add_scores(scores: &mut Scores, q: u64, k: u64);
    unsafe fn add_values<const N: usize>(sums: &mut Fragments<N>, weights: mma::A, v: u64);
}

/// The instruction names each of its registers. After the operands it is told whether to add, not to negate
/// either, and which of those in shared memory to transpose.
#[cfg(target_os = "cuda")]
macro_rules! wgmma {
    (64, $($rest:tt)*) => {
        wgmma!(@with 64 [
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        ] $($rest)*)
    };
    (128, $($rest:tt)*) => {
        wgmma!(@with 128 [
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59
            60 61 62 63
        ] $($rest)*)
    };
    (@with $columns:literal [$($i:literal)*] $ty:literal, $use:ident $sums:ident, $text:literal, $($operands:tt)*) => {
        // SAFETY: as the caller promises.
        unsafe {
            core::arch::asm!(
                concat!(
                    "wgmma.mma_async.sync.aligned.m64n", $columns, "k16.f32.", $ty, ".", $ty,
                    " {{{0}", $(", {", $i, "}",)* "}}, ", $text, ";",
                ),
                $use(reg32) $sums[0][0], $($use(reg32) $sums[$i / 4][$i % 4],)*
                $($operands)*,
                options(nostack),
            )
        }
    };
}

macro_rules! products {
    ($($ty:ty: $name:literal,)*) => {$(
        impl Products for $ty {
            #[gpu_only]
            #[inline(always)]
            unsafe fn set_scores(scores: &mut Scores, q: u64, k: u64) {
                wgmma!(128, $name, out scores, "{q}, {k}, 0, 1, 1, 0, 0", q = in(reg64) q, k = in(reg64) k)
            }

            #[gpu_only]
            #[inline(always)]
            unsafe fn add_scores(scores: &mut Scores, q: u64, k: u64) {
                wgmma!(128, $name, inout scores, "{q}, {k}, 1, 1, 1, 0, 0", q = in(reg64) q, k = in(reg64) k)
            }

            #[gpu_only]
            #[inline(always)]
            unsafe fn add_values<const N: usize>(sums: &mut Fragments<N>, [a, b, c, d]: mma::A, v: u64) {
                const { assert!(N == 8 || N == 16) };
                match N {
                    8 => wgmma!(
                        64, $name, inout sums, "{{{a}, {b}, {c}, {d}}}, {v}, 1, 1, 1, 1",
                        a = in(reg32) a, b = in(reg32) b, c = in(reg32) c, d = in(reg32) d, v = in(reg64) v
                    ),
                    _ => wgmma!(
                        128, $name, inout sums, "{{{a}, {b}, {c}, {d}}}, {v}, 1, 1, 1, 1",
                        a = in(reg32) a, b = in(reg32) b, c = in(reg32) c, d = in(reg32) d, v = in(reg64) v
                    ),
                }
            }
        }
    )*};
}

products! {
    f16: "f16",
    bf16: "bf16",
}

/// In units of 16 bytes: the address, and the distances between panels and between lots of 8 rows. Then the swizzle.
#[inline(always)]
fn describe(start: SharedAddress) -> u64 {
    let distances = (PANEL_BYTES as u64 / 16) << 16 | (8 * ROW_BYTES as u64 / 16) << 32;
    u64::from(start.0 % (1 << 18) / 16) | distances | 1 << 62
}

/// Starts Q Kᵀ for 64 rows of a tile of Q and all of one of K, with heads of `8 * N`, as one group.
///
/// # Safety
/// The whole warpgroup makes this call. Both addresses are multiples of 1024, and nobody writes the tiles or
/// touches the `scores` until [`finish`] says that the group is done.
#[inline(always)]
pub unsafe fn start_scores<T: Products, const N: usize>(
    scores: &mut Scores,
    q: SharedAddress,
    k: SharedAddress,
) {
    let (q, k) = (describe(q), describe(k));
    // SAFETY: as the caller promises.
    unsafe {
        begin_group();
        T::set_scores(scores, q, k);
        for byte in (DEPTH_BYTES..16 * N).step_by(DEPTH_BYTES).unroll() {
            let deeper = (byte / ROW_BYTES * PANEL_BYTES + byte % ROW_BYTES) as u64 / 16;
            T::add_scores(scores, q + deeper, k + deeper);
        }
        end_group();
    }
}

/// Starts to add the weights, which are in registers, times a tile of V, as one group.
///
/// # Safety
/// As for [`start_scores`].
#[inline(always)]
pub unsafe fn start_values<T: Products, const N: usize>(
    sums: &mut Fragments<N>,
    weights: &Weights,
    v: SharedAddress,
) {
    let mut weights = *weights;
    for i in (0..TILE / 4).unroll() {
        pin_word(&mut weights[i / 4][i % 4]);
    }
    pin(sums);
    // SAFETY: as the caller promises.
    unsafe {
        begin_group();
        for step in (0..TILE / 16).unroll() {
            T::add_values(sums, weights[step], describe(v) + (step * ROW_BYTES) as u64);
        }
        end_group();
    }
}

/// Waits for all but the latest `PENDING` groups, of which one was for these `results`.
///
/// # Safety
/// The whole warpgroup makes this call.
#[inline(always)]
pub unsafe fn finish<const PENDING: usize, const N: usize>(results: &mut Fragments<N>) {
    // SAFETY: as the caller promises.
    unsafe { super::warpgroup::wait::<PENDING>() };
    pin(results);
}

/// The compiler takes a `wgmma` to be over at once. This keeps it from moving work on these across a wait.
#[gpu_only]
#[inline(always)]
fn pin<const N: usize>(values: &mut Fragments<N>) {
    for i in (0..4 * N).unroll() {
        // SAFETY: it does nothing.
        unsafe {
            core::arch::asm!("/* {} */", inout(reg32) values[i / 4][i % 4], options(nomem, nostack))
        };
    }
}

#[gpu_only]
#[inline(always)]
fn pin_word(word: &mut u32) {
    // SAFETY: it does nothing.
    unsafe { core::arch::asm!("/* {} */", inout(reg32) * word, options(nomem, nostack)) };
}

#[gpu_only]
#[inline(always)]
unsafe fn begin_group() {
    // SAFETY: the whole warpgroup is here.
    unsafe { core::arch::asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

#[gpu_only]
#[inline(always)]
unsafe fn end_group() {
    // SAFETY: the whole warpgroup is here.
    unsafe { core::arch::asm!("wgmma.commit_group.sync.aligned;", options(nostack)) }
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
