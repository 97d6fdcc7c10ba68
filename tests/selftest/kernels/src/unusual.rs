//! Valid Rust that rustc or LLVM's code generator gives up on for a GPU, unless it is helped.

use crate::emit;
use core::{ffi::CStr, hint::black_box};
use cuda_std::kernel;
use cust_core::DeviceCopy;

compared!(unusual: wide_to_float, float_to_wide, remainder, packed_static, one_based, c_string, padded_zeros, least_negated);

/// The low half has the bits of the `u128` as an `f32`.
pub fn wide_to_float(a: u64, b: u64) -> u64 {
    let wide = u128::from(a) << 64 | u128::from(b);
    let doubles = (wide as f64).to_bits() ^ (wide as i128 as f64).to_bits().rotate_left(9);
    let others = (doubles ^ doubles >> 32) as u32 ^ (wide as i128 as f32).to_bits();
    u64::from(others) << 32 | u64::from((wide as f32).to_bits())
}

/// These casts saturate.
pub fn float_to_wide(a: u64, b: u64) -> u64 {
    let (single, double) = (f32::from_bits(a as u32), b as i64 as f64 * 3e19);
    let all = [single as u128, single as i128 as u128, double as u128, double as i128 as u128];
    all.iter().fold(0, |hash, &wide| hash.rotate_left(7) ^ wide as u64 ^ (wide >> 64) as u64)
}

/// It is exact, however large the quotient.
pub fn remainder(a: u64, b: u64) -> u64 {
    (a as f64 % 0.7).to_bits() ^ u64::from((b as f32 % 0.7).to_bits())
}

/// Addresses at odd offsets.
pub fn packed_static(a: u64, _: u64) -> u64 {
    #[repr(C, packed)]
    struct Row(u8, &'static u64, fn(u64) -> u64);
    static ROWS: [Row; 2] = [Row(1, &300, |x| x + 20), Row(2, &500, |x| x + 40)];

    let Row(tag, value, step) = black_box(&ROWS)[a as usize % 2];
    step(*value) + u64::from(tag)
}

/// A static that points before the start of another.
pub fn one_based(a: u64, _: u64) -> u64 {
    static PRIMES: [u64; 3] = [2, 3, 5];
    static mut ORIGIN: *const u64 = PRIMES.as_ptr().wrapping_sub(1);

    // SAFETY: nothing writes `ORIGIN`, and the element is one of the three.
    unsafe { *black_box(&raw const ORIGIN).read().wrapping_add(1 + a as usize % 3) }
}

/// LLVM gives it an empty initialiser.
pub fn padded_zeros(a: u64, b: u64) -> u64 {
    static ZEROS: [(u8, u64); 4] = [(0, 0); 4];
    black_box(&ZEROS)[a as usize % 4].1 + b
}

/// The least integer of each width is its own negation, which NVIDIA's assembler forgets.
pub fn least_negated(a: u64, _: u64) -> u64 {
    let (short, int, long) = black_box(((a << 15) as i16, (a << 31) as i32, (a << 63) as i64));
    let signs = [short.wrapping_abs() < 0, int.wrapping_abs() < 0, long.wrapping_abs() < 0];
    let negated = black_box(i64::from(short.wrapping_neg()));
    signs.iter().fold(negated as u64, |bits, &sign| bits << 1 | u64::from(sign))
}

/// `core` calls the C library's `strlen`.
pub fn c_string(a: u64, _: u64) -> u64 {
    let bytes = (a >> 8).to_le_bytes();
    // SAFETY: the last byte is zero.
    unsafe { CStr::from_ptr(black_box(bytes.as_ptr()).cast()) }.count_bytes() as u64
}

/// More strictly aligned than rustc can pass a parameter.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, align(32))]
pub struct Aligned(pub u64, pub u64);

/// Echoes such a parameter, between two that leave it misaligned.
#[kernel]
pub unsafe fn aligned_parameter(before: u8, aligned: Aligned, after: u8, out: *mut u64) {
    let misalignment = black_box(&raw const aligned) as u64 % 32;
    emit(out, [before.into(), aligned.0, aligned.1, after.into(), misalignment]);
}
