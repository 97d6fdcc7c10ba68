//! One thread's share of copying an operand to shared memory, by way of registers.
//!
//! It loads *quads* of four neighbours. If those lie along a line, its stores transpose them.

use super::Tiling;
use crate::{
    chunk::Chunk,
    gemm::{Element, Operand},
};
use core::{array, marker::PhantomData};
use cuda_std::thread;
use support::{Unroll, bits::narrow, memory::store_array};

/// The most quads that any tiling gives a thread.
const MAX_QUADS: usize = 4;

pub struct Fetcher<T, S, const IN_QUADS: bool, const IS_B: bool> {
    /// Where each quad is in the next slab.
    sources: [*const T; MAX_QUADS],
    quads: [[T; 4]; MAX_QUADS],
    depth_stride: usize,
    /// How many of a quad's elements are in lines that exist.
    present: u32,
    /// Where the first quad goes in a slab.
    offset: u32,
    tiling: PhantomData<S>,
}

impl<T: Element, S: Tiling, const IN_QUADS: bool, const IS_B: bool> Fetcher<T, S, IN_QUADS, IS_B> {
    const LINES: usize = if IS_B { S::SIZE.1 } else { S::SIZE.0 };
    const STRIDE: usize = if IS_B { S::STRIDES.1 } else { S::STRIDES.0 };
    const QUADS: usize = Self::LINES * S::DEPTH / 4 / S::THREADS;

    /// The line and the depth of the quad numbered `at`. Along a line, two threads read neighbouring quads.
    #[inline(always)]
    fn place(is_k_major: bool, at: usize) -> (usize, usize) {
        match is_k_major {
            true => (at / 2 % Self::LINES, at / 2 / Self::LINES * 8 + at % 2 * 4),
            false => (at % (Self::LINES / 4) * 4, at / (Self::LINES / 4)),
        }
    }

    #[inline(always)]
    fn own_place(is_k_major: bool, quad: usize) -> (usize, usize) {
        Self::place(is_k_major, quad * S::THREADS + thread::thread_idx_x() as usize % S::THREADS)
    }

    /// For the lines from `first` on.
    #[inline(always)]
    pub fn new(operand: Operand<T>, first: usize) -> Self {
        // Where the tile overhangs, it reads the last lines again instead of testing each load. That
        // affects only accumulators that are never stored.
        let is_k_major = operand.is_k_major();
        let last = operand.lines - if IN_QUADS && !is_k_major { 4 } else { 1 };
        let line = |quad| last.min(first + Self::own_place(is_k_major, quad).0);
        let (own_line, own_depth) = Self::own_place(is_k_major, 0);
        Self {
            sources: array::from_fn(|quad| {
                operand.at(line(quad), Self::own_place(is_k_major, quad).1)
            }),
            quads: [[T::zeroed(); 4]; MAX_QUADS],
            depth_stride: operand.depth_stride,
            present: if IN_QUADS || is_k_major {
                4
            } else {
                narrow((operand.lines - line(0)).min(4))
            },
            offset: narrow(own_depth * Self::STRIDE + own_line),
            tiling: PhantomData,
        }
    }

    /// Starts to load a slab that is `depth` deep, and moves on past it. The rest of the slab is zeros.
    ///
    /// # Safety
    /// The operand must have that much left.
    #[inline(always)]
    pub unsafe fn fetch(&mut self, depth: usize) {
        let is_k_major = self.depth_stride == 1;
        for quad in (0..Self::QUADS).unroll() {
            let present = match depth.saturating_sub(Self::own_place(is_k_major, quad).1) as u32 {
                _ if depth == S::DEPTH => self.present,
                left if is_k_major || left == 0 => left,
                _ => self.present,
            };
            let (source, items) = (self.sources[quad], Chunk::<T, T, 4>::ITEMS);
            // SAFETY: `present` stops at the end of the slab and at the last line. `IN_QUADS`, it is none
            // or all.
            self.quads[quad] = unsafe {
                match IN_QUADS && present > 0 {
                    true => array::from_fn(|i| {
                        Chunk::<T, T, 4>::load(source.add(i / items * items)).get(i % items)
                    }),
                    false => array::from_fn(|i| {
                        if (i as u32) < present { *source.add(i) } else { T::zeroed() }
                    }),
                }
            };
            self.sources[quad] = source.wrapping_add(depth * self.depth_stride);
        }
    }

    /// Puts what was fetched in its place.
    ///
    /// # Safety
    /// `slab` must be this operand's part of a slab that nobody is reading.
    #[inline(always)]
    pub unsafe fn store(&self, slab: *mut T::Sum) {
        let to = |is_k_major, quad: usize| {
            let (line, depth) = Self::place(is_k_major, quad * S::THREADS);
            slab.wrapping_add(self.offset as usize).wrapping_add(depth * Self::STRIDE + line)
        };
        // SAFETY: the places are inside the slab and this thread's, and a quad across lines is aligned.
        unsafe {
            if self.depth_stride == 1 {
                for (quad, i) in (0..4 * Self::QUADS).unroll().map(|it| (it / 4, it % 4)) {
                    *to(true, quad).add(i * Self::STRIDE) = self.quads[quad][i].widen();
                }
            } else {
                for quad in (0..Self::QUADS).unroll() {
                    store_array(to(false, quad), self.quads[quad].map(T::widen));
                }
            }
        }
    }
}
