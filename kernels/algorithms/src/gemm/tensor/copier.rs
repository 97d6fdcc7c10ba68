//! One thread's share of copying slabs. Eight threads take a line, so their loads are coalesced.

use super::{CHUNK_BYTES, LINE_BYTES, STEPS, Tiling, swizzled};
use crate::gemm::{Element, Operand, problem::Share};
use core::marker::PhantomData;
use cuda_std::thread;
use support::{Unroll, async_copy, bits::narrow, memory::SharedAddress};

/// This thread's chunk of its first line in an operand, and how many lines there are from that one on.
#[derive(Clone, Copy)]
struct Lines {
    start: *const u8,
    stride_bytes: usize,
    count: u32,
}

pub struct Copier<S> {
    operands: [Lines; 2],
    /// Where its first chunk goes in a slab.
    offset: usize,
    /// How many slabs the block has, and in how many this thread's chunk is inside a line.
    slabs: (u32, u32),
    tiling: PhantomData<S>,
}

impl<S: Tiling> Copier<S> {
    const LINES_A_TURN: usize = S::THREADS * CHUNK_BYTES / LINE_BYTES;
    const TURNS: usize = (S::SIZE.0 + S::SIZE.1) / Self::LINES_A_TURN;

    #[inline(always)]
    pub fn new<T: Element>(share: &Share<T>) -> Self {
        let first_byte = thread::thread_idx_x() as usize % S::THREADS * CHUNK_BYTES;
        let (line, byte) = (first_byte / LINE_BYTES, first_byte % LINE_BYTES);
        let lines = |operand: Operand<T>, first: usize| Lines {
            start: operand.at(first + line, 0).cast::<u8>().wrapping_add(byte),
            stride_bytes: operand.line_stride * size_of::<T>(),
            count: narrow(operand.lines.saturating_sub(first + line).min(1 << 16)),
        };
        let slabs = |from: usize| {
            (share.depth * size_of::<T>()).saturating_sub(from).div_ceil(LINE_BYTES) as u32
        };
        Self {
            operands: [lines(share.a, share.top), lines(share.b, share.left)],
            offset: swizzled(line, byte),
            slabs: (slabs(0), slabs(byte)),
            tiling: PhantomData,
        }
    }

    #[inline(always)]
    pub fn slabs(&self) -> u32 {
        self.slabs.0
    }

    /// Starts one `step`'s part of the copies of a slab. Beyond the operands' edges it writes zeros.
    ///
    /// # Safety
    /// `to` must have room for a slab, which nobody is reading.
    #[inline(always)]
    pub unsafe fn start(&self, slab: u32, step: usize, to: SharedAddress) {
        for turn in (0..Self::TURNS).unroll() {
            if turn * STEPS / Self::TURNS == step {
                let line = turn * Self::LINES_A_TURN;
                let (lines, own) = if line < S::SIZE.0 {
                    (self.operands[0], line)
                } else {
                    (self.operands[1], line - S::SIZE.0)
                };
                let from =
                    lines.start.wrapping_add(own * lines.stride_bytes + slab as usize * LINE_BYTES);
                let is_inside = (own as u32) < lines.count && slab < self.slabs.1;
                // SAFETY: the chunk is this thread's, and is aligned on both sides.
                unsafe { async_copy::start(to + self.offset + line * LINE_BYTES, from, is_inside) };
            }
        }
        if step == STEPS - 1 {
            async_copy::end_group();
        }
    }
}
