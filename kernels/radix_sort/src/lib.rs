//! The kernels of `radixSortThrust`, a file for each step of the ladder.
//!
//! A radix sort orders the keys by one digit at a time, lowest first. Each pass keeps the order of keys
//! with equal digits, so after the last pass they are sorted. Read the steps in this order: [`split`],
//! [`digits`], and then the one-sweep step, `kernels/algorithms/src/sort/`.
//!
//! # The launch contract
//!
//! A pass is three launches: one that counts, a scan of the counts, and one that moves. The keys are
//! given as their bits, and there are fewer than 2^32. Blocks are one-dimensional, of whole warps.
#![no_std]

pub mod digits;
pub mod split;

use cust_core::DeviceCopy;

/// What a key's 32 bits stand for.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(u32)]
pub enum Kind {
    /// A `u32`.
    Unsigned,
    /// An `i32`.
    Signed,
    /// An `f32`.
    Float,
}

/// Which part of the keys a pass goes by.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Pass {
    /// The digit's lowest bit.
    pub shift: u32,
    /// The keys' type.
    pub kind: Kind,
}

impl Pass {
    /// The key from this pass's digit up.
    #[inline(always)]
    fn bits(self, key: u32) -> u32 {
        // Keys sort as unsigned integers do once the negative ones are put first, and of floats reversed.
        let flipped = match (self.kind, key >> 31) {
            (Kind::Unsigned, _) => 0,
            (Kind::Signed, _) | (Kind::Float, 0) => 1 << 31,
            (Kind::Float, _) => u32::MAX,
        };
        (key ^ flipped) >> self.shift
    }
}

/// Where a pass puts the keys, and where their values come from and go. Without values those are null.
struct Destination(*mut u32, *const u32, *mut u32);

impl Destination {
    /// # Safety
    /// Both positions are inside the arrays, and no other thread has the same `to`.
    #[inline(always)]
    unsafe fn put(&self, key: u32, from: usize, to: usize) {
        let &Self(sorted_keys, values, sorted_values) = self;
        // SAFETY: as the caller promises.
        unsafe {
            sorted_keys.add(to).write(key);
            if !values.is_null() {
                sorted_values.add(to).write(values.add(from).read());
            }
        }
    }
}
