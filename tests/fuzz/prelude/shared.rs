// What the cases use, on the host and on the device alike.

extern crate alloc;

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BinaryHeap, VecDeque},
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{
    hint::black_box,
    sync::atomic::{Ordering::*, *},
};

/// Each case runs as one block of two warps.
const THREADS: usize = 64;

pub trait Bits: Copy {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Bits for $ty {
            fn of(bits: u64) -> Self {
                (u128::from(bits.rotate_left(17)) << 64 | u128::from(bits)) as Self
            }
            fn bits(self) -> u64 {
                self as u64 ^ ((self as u128 >> 64) as u64).wrapping_mul(3)
            }
        }
    )*};
}
integers!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize);

// Rust leaves the bits of a NaN open, so none may show.
macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Bits for $ty {
            fn of(bits: u64) -> Self {
                let value = Self::from_bits(bits as _);
                if value.is_nan() { Self::NAN } else { value }
            }
            fn bits(self) -> u64 {
                if self.is_nan() { 1 } else { self.to_bits().into() }
            }
        }
    )*};
}
floats!(f32 f64);

fn mix<T: Bits>(hash: u64, value: T) -> u64 {
    hash.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ value.bits()
}

#[inline(never)]
fn mix_all<T: Bits>(hash: u64, values: &[T]) -> u64 {
    values.iter().fold(hash, |hash, &value| mix(hash, value))
}

#[inline(never)]
fn fill<T: Bits>(values: &mut [T], a: u64, b: u64) {
    (0..).zip(values).for_each(|(i, value)| *value = T::of(a.rotate_right(5 * i) ^ b >> (i % 64)));
}

/// Any `i8` or `u8` is an offset from the middle of it.
const fn table() -> [u64; 512] {
    let (mut table, mut i) = ([0; 512], 0);
    while i < 512 {
        table[i] = (i as u64 + 1).wrapping_mul(0xd6e8_feb8_6659_fd93);
        i += 1;
    }
    table
}
static TABLE: [u64; 512] = table();

/// How far a pointer lies from the table, once its address has really been computed.
fn distance<T>(pointer: *const T) -> usize {
    black_box(pointer).addr().wrapping_sub(TABLE.as_ptr().addr())
}

/// Sends a value through the calling convention, both ways.
#[inline(never)]
fn pass<T>(value: T) -> T {
    black_box(value)
}

/// Keeps `work` in a function of its own, which reaches the caller's variables through pointers.
#[inline(never)]
fn apart(mut work: impl FnMut()) {
    work()
}

#[inline(never)]
fn recurse<T: Bits>(depth: u32, value: T, step: &dyn Fn(T) -> T) -> u64 {
    if depth == 0 { value.bits() } else { mix(recurse(depth - 1, step(value), step), value) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Record<A, B> {
    first: A,
    flag: bool,
    rest: [B; 3],
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed<A, B>(u8, A, B);

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned<A>(A);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape<A, B> {
    Empty,
    One(A),
    Two(A, B),
    Nested { inner: Option<B>, flag: bool },
}

impl<A, B> Shape<A, B> {
    fn new(choice: u32, a: A, b: B) -> Self {
        match choice % 6 {
            0 => Self::Empty,
            1 => Self::One(a),
            2 | 3 => Self::Two(a, b),
            4 => Self::Nested { inner: Some(b), flag: choice & 8 != 0 },
            _ => Self::Nested { inner: None, flag: choice & 16 != 0 },
        }
    }
}
