//! Bit operations that are one instruction, and two that only hide a number from the optimiser.

use crate::gpu_only;

/// Byte `index % 4` of `word`, counting from the lowest.
///
/// The compiler works it out anew at each call, and does not hold a register for it in between.
#[gpu_only]
#[inline(always)]
pub fn byte(word: u32, index: u32) -> usize {
    let byte: u32;
    // SAFETY: it only computes. The selector's 4s take the other three bytes from the zero.
    unsafe {
        core::arch::asm!(
            "prmt.b32 {}, {}, 0, {};",
            out(reg32) byte, in(reg32) word, in(reg32) 0x4440 | (index % 4),
            options(nomem, nostack),
        );
        core::hint::assert_unchecked(byte < 256);
    }
    byte as usize
}

/// The low word, whose origin the compiler forgets. It would otherwise turn each comparison with it
/// into one of 64 bits, which takes two instructions.
#[doc(hidden)]
#[gpu_only]
#[inline(always)]
pub fn narrow(wide: usize) -> u32 {
    let mut word = wide as u32;
    // SAFETY: it does nothing.
    unsafe {
        core::arch::asm!("mov.b32 {0}, {0};", inout(reg32) word, options(pure, nomem, nostack))
    };
    word
}

/// The same word. The compiler works out anew whatever depends on it, and holds no registers for that.
#[doc(hidden)]
#[gpu_only]
#[inline(always)]
pub fn opaque(mut word: u32) -> u32 {
    // SAFETY: it does nothing.
    unsafe { core::arch::asm!("mov.b32 {0}, {0};", inout(reg32) word, options(nomem, nostack)) };
    word
}

/// `a * b + sum`, in 64 bits. The compiler widens the factors first, and then takes several instructions.
#[doc(hidden)]
#[gpu_only]
#[inline(always)]
pub fn add_wide_product(sum: u64, a: u32, b: u32) -> u64 {
    let result;
    // SAFETY: it only computes.
    unsafe {
        core::arch::asm!(
            "mad.wide.u32 {}, {}, {}, {};",
            out(reg64) result, in(reg32) a, in(reg32) b, in(reg64) sum,
            options(nomem, nostack),
        );
    }
    result
}
