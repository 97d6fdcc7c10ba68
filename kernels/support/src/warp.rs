//! Exchanges between the 32 threads of a warp, through registers.

use crate::Unroll;
use core::{num::Wrapping, ops::Add};
use cuda_std::{gpu_only, thread};

/// The threads in a warp.
pub const SIZE: u32 = 32;

/// A number that can travel between lanes, in pieces of 32 bits.
pub trait Shuffle: Copy {
    #[doc(hidden)]
    fn map_words(self, exchange: impl Fn(u32) -> u32) -> Self;
}

macro_rules! shuffled {
    ($($ty:ty: |$value:ident, $exchange:ident| $body:expr;)*) => {$(
        impl Shuffle for $ty {
            #[inline(always)]
            fn map_words(self, $exchange: impl Fn(u32) -> u32) -> Self {
                let $value = self;
                $body
            }
        }
    )*};
}

shuffled! {
    u32: |value, exchange| exchange(value);
    Wrapping<u32>: |value, exchange| Wrapping(exchange(value.0));
    i32: |value, exchange| exchange(value as u32) as i32;
    f32: |value, exchange| f32::from_bits(exchange(value.to_bits()));
    u64: |value, exchange| u64::from(exchange((value >> 32) as u32)) << 32 | u64::from(exchange(value as u32));
    i64: |value, exchange| (value as u64).map_words(exchange) as i64;
    f64: |value, exchange| f64::from_bits(value.to_bits().map_words(exchange));
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($operand:ident) = $mode:literal, $bound:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// All 32 threads of the warp must make this call together.
        #[gpu_only]
        #[inline(always)]
        pub unsafe fn $name<T: Shuffle>(value: T, $operand: u32) -> T {
            value.map_words(|word| {
                let received;
                // SAFETY: the caller promises the full warp that the last operand names.
                unsafe {
                    core::arch::asm!(
                        concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, ", $bound, ", -1;"),
                        out(reg32) received, in(reg32) word, in(reg32) $operand,
                        options(nomem, nostack),
                    );
                }
                received
            })
        }
    )*};
}

shuffles! {
    /// The `value` of the thread in `lane`.
    shuffle(lane) = "idx", 31;
    /// The `value` of the thread `distance` lanes below, or one's own if there is none.
    shuffle_up(distance) = "up", 0;
    /// The `value` of the thread `distance` lanes above, or one's own if there is none.
    shuffle_down(distance) = "down", 31;
    /// The `value` of the thread whose lane differs in the bits of `mask`.
    shuffle_xor(mask) = "bfly", 31;
}

/// The sum of `value` over the warp, in every thread.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[inline(always)]
pub unsafe fn sum<T: Shuffle + Add<Output = T>>(mut value: T) -> T {
    for step in (0..SIZE.ilog2()).unroll() {
        // SAFETY: as the caller promises.
        value = value + unsafe { shuffle_xor(value, 1 << step) };
    }
    value
}

/// The wrapping sum of `value` over this lane and those below it.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[inline(always)]
pub unsafe fn inclusive_sum(mut value: u32) -> u32 {
    for step in (0..SIZE.ilog2()).unroll() {
        // SAFETY: as the caller promises.
        let below = unsafe { shuffle_up(value, 1 << step) };
        if lane() >= 1 << step {
            value = value.wrapping_add(below);
        }
    }
    value
}

/// This thread's place in its warp, in a one-dimensional block.
#[inline(always)]
pub fn lane() -> u32 {
    thread::thread_idx_x() % SIZE
}

/// This warp's place in a one-dimensional block.
#[inline(always)]
pub fn index() -> u32 {
    thread::thread_idx_x() / SIZE
}

/// A barrier for one warp. Its threads then see each other's writes.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[gpu_only]
#[inline(always)]
pub unsafe fn sync() {
    // SAFETY: as the caller promises.
    unsafe { core::arch::asm!("bar.warp.sync -1;", options(nostack)) }
}

/// A bit for each lane, which is set if that lane's `vote` is true.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[gpu_only]
#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    let lanes;
    // SAFETY: as the caller promises.
    unsafe {
        core::arch::asm!(
            "{{ .reg .pred yes; setp.ne.u32 yes, {vote}, 0; vote.sync.ballot.b32 {lanes}, yes, -1; }}",
            vote = in(reg32) u32::from(vote), lanes = out(reg32) lanes,
            options(nomem, nostack),
        );
    }
    lanes
}

/// Whether any lane's `vote` is true.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[inline(always)]
pub unsafe fn any(vote: bool) -> bool {
    // SAFETY: as the caller promises.
    unsafe { ballot(vote) != 0 }
}

/// Whether every lane's `vote` is true.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[inline(always)]
pub unsafe fn all(vote: bool) -> bool {
    // SAFETY: as the caller promises.
    unsafe { ballot(vote) == u32::MAX }
}

/// A bit for each lane whose `value` has the same low `BITS` bits as this one's.
///
/// It takes a ballot for each bit. The `match` instruction is slower where many values differ.
///
/// # Safety
/// All 32 threads of the warp must make this call together.
#[gpu_only]
#[inline(always)]
pub unsafe fn peers<const BITS: u32>(value: u32) -> u32 {
    let mut peers = u32::MAX;
    for bit in (0..BITS).unroll() {
        let alike: u32;
        // SAFETY: as the caller promises.
        unsafe {
            core::arch::asm!(
                "{{ .reg .pred is_set; and.b32 {alike}, {value}, {mask}; setp.ne.u32 is_set, {alike}, 0;",
                "vote.sync.ballot.b32 {alike}, is_set, -1; @!is_set not.b32 {alike}, {alike}; }}",
                value = in(reg32) value, mask = in(reg32) 1u32 << bit, alike = out(reg32) alike,
                options(nomem, nostack),
            );
        }
        peers &= alike;
    }
    peers
}
