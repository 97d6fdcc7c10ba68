//! The parts of a `wgmma`, which GEMM and attention put together in their own ways.

use super::ROW_BYTES;
#[cfg(target_os = "cuda")]
use crate::Unroll;
use crate::{gpu_only, memory::SharedAddress, warp};

/// One `wgmma` of that many columns. The instruction names each of its accumulators, which are `out` or `inout`.
/// After its operands it is told whether to add, and for some types whether to negate or transpose them.
#[cfg(target_os = "cuda")]
macro_rules! wgmma {
    (64, $($rest:tt)*) => { wgmma!(@with 64 [] $($rest)*) };
    (128, $($rest:tt)*) => { wgmma!(@from_32 128 [] $($rest)*) };
    (192, $($rest:tt)*) => { wgmma!(@from_64 192 [] $($rest)*) };
    (256, $($rest:tt)*) => {
        wgmma!(@from_64 256 [
            96 97 98 99 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119
            120 121 122 123 124 125 126 127
        ] $($rest)*)
    };
    (@from_64 $columns:literal [$($i:literal)*] $($rest:tt)*) => {
        wgmma!(@from_32 $columns [
            64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 $($i)*
        ] $($rest)*)
    };
    (@from_32 $columns:literal [$($i:literal)*] $($rest:tt)*) => {
        wgmma!(@with $columns [
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 $($i)*
        ] $($rest)*)
    };
    (@with $columns:literal [$($i:literal)*] $($rest:tt)*) => {
        wgmma!(@all $columns [
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 $($i)*
        ] $($rest)*)
    };
    (@all $columns:literal [$($i:literal)*] $types:literal, $use:ident $sums:ident, $text:expr, $($operands:tt)*) => {
        // SAFETY: as the caller promises.
        unsafe {
            core::arch::asm!(
                concat!(
                    "wgmma.mma_async.sync.aligned.m64n", $columns, $types,
                    " {{{0}", $(", {", $i, "}",)* "}}, ", $text, ";",
                ),
                $use(reg32) $sums[0][0], $($use(reg32) $sums[$i / 4][$i % 4],)*
                $($operands)*,
                options(nostack),
            )
        }
    };
}

/// Describes a tile as the TMA copies it. Only its low word varies: in units of 16 bytes, the address, and the
/// distance between panels if there are several.
#[derive(Clone, Copy)]
pub struct Descriptor(u32);

impl Descriptor {
    /// The distance between lots of 8 rows, and the swizzle.
    const HIGH: u64 = (8 * ROW_BYTES as u64 / 16) << 32 | 1 << 62;

    #[inline(always)]
    pub fn new(start: SharedAddress, panel_bytes: usize) -> Self {
        Self((start.0 % (1 << 18) / 16) | (panel_bytes as u32 / 16) << 16)
    }

    /// The same. A shuffle shows the assembler that a warp's threads agree, so it uses uniform registers.
    #[inline(always)]
    pub fn uniform(self) -> Self {
        Self(warp::shuffle(self.0, 0))
    }

    /// The operand for the tile from that `byte` on.
    #[inline(always)]
    pub fn at(self, byte: usize) -> u64 {
        u64::from(self.0 + byte as u32 / 16) | Self::HIGH
    }

    /// The same, with twice the distance between lots of 8 rows.
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    pub fn every_second_lot(self, byte: usize) -> u64 {
        self.at(byte) + ((8 * ROW_BYTES as u64 / 16) << 32)
    }
}

/// Makes one group of the `wgmma`s that `start` starts.
///
/// # Safety
/// The whole warpgroup makes this call.
#[gpu_only]
#[inline(always)]
pub unsafe fn as_group(start: impl FnOnce()) {
    // SAFETY: as the caller promises.
    unsafe { core::arch::asm!("wgmma.fence.sync.aligned;", options(nostack)) };
    start();
    // SAFETY: the same.
    unsafe { core::arch::asm!("wgmma.commit_group.sync.aligned;", options(nostack)) };
}

/// The compiler takes a `wgmma` to be over at once. This keeps it from moving work on these across a wait.
#[gpu_only]
#[inline(always)]
pub fn pin(values: &mut [[f32; 4]]) {
    for i in (0..4 * values.len()).unroll() {
        // SAFETY: it does nothing.
        unsafe {
            core::arch::asm!("/* {} */", inout(reg32) values[i / 4][i % 4], options(nomem, nostack))
        };
    }
}
