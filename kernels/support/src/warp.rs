//! Exchanges between the 32 threads of a warp, through registers.

use crate::Unroll;
use core::ops::Add;
use cuda_std::gpu_only;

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
