//! The tensor cores' warp-wide multiply-add, `mma.sync`, from `sm_80` on.
//!
//! One instruction adds the product of a 16-row piece of A and an 8-column piece of B to 16 x 8 sums.
//! The pieces are [`DEPTH_BYTES`] deep, whatever the type, and each lane holds a *fragment* of them.
//! Lanes work in fours: with `g = lane / 4` and `t = lane % 4`,
//!
//! | Fragment | Holds |
//! |---|---|
//! | [`A`] | Of rows `g` and `g + 8`, the [`Element::UNIT_BYTES`] at place `t`, and at every fourth place after it |
//! | [`B`] | The same of column `g` |
//! | Sums | Columns `2t` and `2t + 1` of row `g`, then of row `g + 8` |

use crate::gpu_only;
use crate::{
    Unroll, array_from_fn,
    memory::{SharedAddress, store_vector},
    warp,
};
use cust_core::DeviceCopy;

pub use crate::fp8::Fp8;
pub use cuda_std::{bf16, f16};

/// The rows of A that one instruction takes.
pub const ROWS: usize = 16;
/// The columns of B that one instruction takes.
pub const COLUMNS: usize = 8;
/// How much of each row and column one instruction takes.
pub const DEPTH_BYTES: usize = 32;

/// A lane's share of A. Its units take turns: row `g`, row `g + 8`, and so on.
pub type A = [u32; 4];
/// A lane's share of B.
pub type B = [u32; 2];

/// An `f32` of which the tensor cores use the top 19 bits: an `f32`'s range with an `f16`'s precision.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
#[repr(transparent)]
pub struct Tf32(f32);

// SAFETY: it is an `f32`, whose low bits are ignored.
unsafe impl bytemuck::Zeroable for Tf32 {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Tf32 {}

impl Tf32 {
    /// The nearest to a finite `value`, with ties away from zero.
    pub fn from_f32(value: f32) -> Self {
        Self(f32::from_bits(value.to_bits().wrapping_add(0x1000) & !0x1fff))
    }
}

impl From<Tf32> for f64 {
    fn from(value: Tf32) -> Self {
        value.0.into()
    }
}

/// A type that the tensor cores multiply: [`f16`](struct@f16), [`bf16`], [`Tf32`], [`Fp8`], `i8` or `f64`.
pub trait Element: DeviceCopy + Default + Into<f64> {
    /// The type of the sums.
    type Sum: DeviceCopy + Default + Into<f64>;

    /// How many neighbouring bytes of a row stay together in a lane.
    const UNIT_BYTES: usize = if size_of::<Self>() == 8 { 8 } else { 4 };

    /// `sums += a * b`.
    ///
    /// # Safety
    /// All 32 threads of the warp must make this call together.
    unsafe fn mma(sums: &mut [Self::Sum; 4], a: A, b: B);
}

/// The type of the sums of products of `T`s.
pub type Sum<T> = <T as Element>::Sum;

macro_rules! elements {
    ($($ty:ty => $sum:ty: $instruction:literal;)*) => {$(
        impl Element for $ty {
            type Sum = $sum;

            #[gpu_only]
            #[inline(always)]
            unsafe fn mma(sums: &mut [$sum; 4], a: A, b: B) {
                // SAFETY: the caller promises the whole warp.
                unsafe {
                    core::arch::asm!(
                        concat!(
                            "mma.sync.aligned.", $instruction,
                            " {{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};",
                        ),
                        inout(reg32) sums[0], inout(reg32) sums[1], inout(reg32) sums[2], inout(reg32) sums[3],
                        in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                        in(reg32) b[0], in(reg32) b[1],
                        options(nomem, nostack),
                    );
                }
            }
        }
    )*};
}

elements! {
    f16 => f32: "m16n8k16.row.col.f32.f16.f16.f32";
    bf16 => f32: "m16n8k16.row.col.f32.bf16.bf16.f32";
    Tf32 => f32: "m16n8k8.row.col.f32.tf32.tf32.f32";
    i8 => i32: "m16n8k32.row.col.s32.s8.s8.s32";
}

impl Element for f64 {
    type Sum = f64;

    /// Before Hopper the only shape for `f64` has 8 rows, so this is two instructions.
    #[gpu_only]
    #[inline(always)]
    unsafe fn mma(sums: &mut [f64; 4], a: A, b: B) {
        let joined = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        for half in [0, 2].into_iter().unroll() {
            // SAFETY: the caller promises the whole warp.
            unsafe {
                core::arch::asm!(
                    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}};",
                    inout(reg64) sums[half], inout(reg64) sums[half + 1],
                    in(reg64) joined(a[half], a[half + 1]), in(reg64) joined(b[0], b[1]),
                    options(nomem, nostack),
                );
            }
        }
    }
}

/// Reads this lane's share of 16 rows of A. `word` takes a row and a byte of it.
#[inline(always)]
pub fn gather_a<T: Element>(word: impl Fn(usize, usize) -> u32) -> A {
    gather::<T, 4>(2, word)
}

/// Reads this lane's share of 8 columns of B. `word` takes a column and a byte of it.
#[inline(always)]
pub fn gather_b<T: Element>(word: impl Fn(usize, usize) -> u32) -> B {
    gather::<T, 2>(1, word)
}

/// A fragment of this many `lots` of 8 lines.
#[inline(always)]
fn gather<T: Element, const WORDS: usize>(
    lots: usize,
    word: impl Fn(usize, usize) -> u32,
) -> [u32; WORDS] {
    let (lane, words) = (warp::lane() as usize, T::UNIT_BYTES / 4);
    array_from_fn(|i| {
        let (unit, within) = (i / words, i % words * 4);
        let (line, place) = (lane / 4 + unit % lots * 8, lane % 4 + unit / lots * 4);
        word(line, place * T::UNIT_BYTES + within)
    })
}

/// Writes this lane's sums to a row-major `m` by `n` matrix, unless they are outside it. The 16 x 8
/// that they belong to start at row `top` and column `left`.
///
/// # Safety
/// `c` must have that size, and start at a multiple of 16 bytes. `n` and `left` must be even.
#[inline(always)]
pub unsafe fn store<S: Copy>(
    c: *mut S,
    (m, n): (usize, usize),
    (top, left): (usize, usize),
    sums: [S; 4],
) {
    let lane = warp::lane() as usize;
    for half in (0..2).unroll() {
        let (row, column) = (top + lane / 4 + half * 8, left + lane % 4 * 2);
        if row < m && column < n {
            // SAFETY: the pair is inside the matrix, at an even place.
            unsafe { store_vector(c.add(row * n + column), [sums[2 * half], sums[2 * half + 1]]) };
        }
    }
}

/// Reads four registers of fragments with one instruction, `ldmatrix`, if a unit is 4 bytes.
///
/// Each register is for 16 bytes of each of 8 lines. Lanes 0 to 7 say where those are for the first,
/// lanes 8 to 15 for the second, and so on.
///
/// # Safety
/// All 32 threads of the warp must make this call together, each with a readable multiple of 16.
#[gpu_only]
#[inline(always)]
pub unsafe fn load_matrices(from: SharedAddress) -> [u32; 4] {
    let mut fragment = [0; 4];
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) fragment[0], out(reg32) fragment[1], out(reg32) fragment[2], out(reg32) fragment[3],
            in(reg32) from.0,
            options(readonly, nostack),
        );
    }
    fragment
}

/// [`load_matrices`] that transposes each 8 x 8 matrix of 16-bit elements.
///
/// # Safety
/// The same.
#[gpu_only]
#[inline(always)]
pub unsafe fn load_matrices_transposed(from: SharedAddress) -> [u32; 4] {
    let mut fragment = [0; 4];
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) fragment[0], out(reg32) fragment[1], out(reg32) fragment[2], out(reg32) fragment[3],
            in(reg32) from.0,
            options(readonly, nostack),
        );
    }
    fragment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tf32_keeps_ten_bits_after_the_point() {
        let step = 2f32.powi(-10);
        let rounded = [0.49, 0.5, 1.4].map(|part| f64::from(Tf32::from_f32(-1.0 - part * step)));
        assert_eq!(rounded, [-1.0, -1.0 - f64::from(step), -1.0 - f64::from(step)]);
    }
}
