//! The two products of attention with `wgmma`.
//!
//! A tile is [`TILE`] rows of a matrix, in *panels* of 64 columns, each as a
//! [`TensorMap`](super::TensorMap) copies it.

use super::{
    ROW_BYTES,
    instruction::{Descriptor, as_group, pin},
};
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

macro_rules! products {
    ($($ty:ty: $types:literal,)*) => {$(
        impl Products for $ty {
            #[gpu_only]
            #[inline(always)]
            unsafe fn set_scores(scores: &mut Scores, q: u64, k: u64) {
                wgmma!(128, $types, out scores, "{q}, {k}, 0, 1, 1, 0, 0", q = in(reg64) q, k = in(reg64) k)
            }

            #[gpu_only]
            #[inline(always)]
            unsafe fn add_scores(scores: &mut Scores, q: u64, k: u64) {
                wgmma!(128, $types, inout scores, "{q}, {k}, 1, 1, 1, 0, 0", q = in(reg64) q, k = in(reg64) k)
            }

            #[gpu_only]
            #[inline(always)]
            unsafe fn add_values<const N: usize>(sums: &mut Fragments<N>, [a, b, c, d]: mma::A, v: u64) {
                const { assert!(N == 8 || N == 16) };
                match N {
                    8 => wgmma!(
                        64, $types, inout sums, "{{{a}, {b}, {c}, {d}}}, {v}, 1, 1, 1, 1",
                        a = in(reg32) a, b = in(reg32) b, c = in(reg32) c, d = in(reg32) d, v = in(reg64) v
                    ),
                    _ => wgmma!(
                        128, $types, inout sums, "{{{a}, {b}, {c}, {d}}}, {v}, 1, 1, 1, 1",
                        a = in(reg32) a, b = in(reg32) b, c = in(reg32) c, d = in(reg32) d, v = in(reg64) v
                    ),
                }
            }
        }
    )*};
}

products! {
    f16: "k16.f32.f16.f16",
    bf16: "k16.f32.bf16.bf16",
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
    let (q, k) = (Descriptor::new(q, PANEL_BYTES), Descriptor::new(k, PANEL_BYTES));
    // SAFETY: as the caller promises.
    unsafe {
        as_group(
            #[inline(always)]
            || {
                T::set_scores(scores, q.at(0), k.at(0));
                for byte in (DEPTH_BYTES..16 * N).step_by(DEPTH_BYTES).unroll() {
                    let deeper = byte / ROW_BYTES * PANEL_BYTES + byte % ROW_BYTES;
                    T::add_scores(scores, q.at(deeper), k.at(deeper));
                }
            },
        );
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
        as_group(
            #[inline(always)]
            || {
                for step in (0..TILE / 16).unroll() {
                    T::add_values(
                        sums,
                        weights[step],
                        Descriptor::new(v, PANEL_BYTES).at(step * 16 * ROW_BYTES),
                    );
                }
            },
        );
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

#[gpu_only]
#[inline(always)]
fn pin_word(word: &mut u32) {
    // SAFETY: it does nothing.
    unsafe { core::arch::asm!("/* {} */", inout(reg32) * word, options(nomem, nostack)) };
}
