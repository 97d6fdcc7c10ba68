//! Tiles on the plain cores, with double buffering: one slab in shared memory is filled while the other
//! is read. A slab holds both operands depth by depth, whatever their layout in global memory.

mod fetcher;
mod patch;

use super::{Element, Gemm, Problem, Tile};
use crate::Algorithm;
use core::marker::PhantomData;
use cuda_std::{shared::dynamic_shared_mem, thread};
use fetcher::Fetcher;
use patch::Patch;
use support::Unroll;

/// How a block's work is cut up.
pub trait Tiling: Copy {
    /// The rows and columns of a block's tile.
    const SIZE: (usize, usize);
    /// Those of a thread's patch, in multiples of 4.
    const PATCH: (usize, usize);
    /// Of a slab, in multiples of 8.
    const DEPTH: usize;
    /// How many blocks share a multiprocessor's registers, with 32-bit accumulators.
    const BLOCKS: usize;
    const EFFICIENCY: f64;

    const THREADS: usize = Self::SIZE.0 / Self::PATCH.0 * (Self::SIZE.1 / Self::PATCH.1);
    /// From one depth to the next in a slab, for A and for B. The padding puts the two halves of a
    /// warp's transposing store in different banks.
    const STRIDES: (usize, usize) = (Self::SIZE.0 + 4, Self::SIZE.1 + 4);
    const B_START: usize = Self::DEPTH * Self::STRIDES.0;
    const SLAB: usize = Self::B_START + Self::DEPTH * Self::STRIDES.1;
}

macro_rules! tilings {
    ($($name:ident: $size:expr, $patch:expr, $depth:literal, $blocks:literal, $efficiency:literal;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Tiling for $name {
            const SIZE: (usize, usize) = $size;
            const PATCH: (usize, usize) = $patch;
            const DEPTH: usize = $depth;
            const BLOCKS: usize = $blocks;
            const EFFICIENCY: f64 = $efficiency;
        }
    )*};
}

// A larger patch does more arithmetic for each load, and a smaller tile fills the device sooner.
tilings! {
    Thin: (16, 64), (4, 4), 16, 8, 0.40;
    Small: (32, 64), (4, 4), 16, 4, 0.45;
    Medium: (64, 128), (8, 8), 16, 3, 0.70;
    Square: (128, 128), (8, 8), 8, 2, 0.72;
    Large: (128, 256), (8, 16), 8, 1, 0.78;
}

/// With `IN_QUADS` it loads four elements at once, so both operands must [come in](super::Operand::comes_in)
/// fours.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct OnCores<T: Element, S, const IN_QUADS: bool>(Problem<T>, PhantomData<S>);

impl<T: Element, S: Tiling, const IN_QUADS: bool> Gemm<T> for OnCores<T, S, IN_QUADS> {
    fn new(problem: Problem<T>) -> Self {
        Self(problem, PhantomData)
    }

    fn tile(_: &Problem<T>) -> Tile {
        let ((rows, columns), efficiency) =
            (S::SIZE, S::EFFICIENCY * if IN_QUADS { 1.0 } else { 0.9 });
        Tile { rows, columns, depth: S::DEPTH, slabs_ahead: 1, efficiency }
    }
}

impl<T: Element, S: Tiling, const IN_QUADS: bool> Algorithm for OnCores<T, S, IN_QUADS> {
    const THREADS: usize = S::THREADS;
    const TILE: usize = S::SIZE.0 * S::SIZE.1;
    const MIN_BLOCKS: usize = S::BLOCKS.div_ceil(size_of::<T::Sum>() / 4);
    const SHARED_BYTES: usize = 2 * S::SLAB * size_of::<T::Sum>();

    #[inline(always)]
    unsafe fn run(self) {
        let shared = dynamic_shared_mem::<T::Sum>();
        let slab = |number: u32| shared.wrapping_add(number as usize % 2 * S::SLAB);
        let share = self.0.share(S::SIZE);
        let mut a = Fetcher::<T, S, IN_QUADS, false>::new(share.a, share.top);
        let mut b = Fetcher::<T, S, IN_QUADS, true>::new(share.b, share.left);
        let (mut patch, last) = (Patch::<T::Sum, S>::new(), ((share.depth - 1) / S::DEPTH) as u32);

        // SAFETY: the fetches add up to the share's depth. A slab is read only after the barrier that
        // follows its store, and is stored to again only after the next one.
        unsafe {
            // The short slab goes first, so that the loop has no edge to look out for.
            let first_depth = share.depth - last as usize * S::DEPTH;
            a.fetch(first_depth);
            b.fetch(first_depth);
            for number in (0..last + 1).unroll_by::<1>() {
                a.store(slab(number));
                b.store(slab(number).add(S::B_START));
                thread::sync_threads();
                if number < last {
                    a.fetch(S::DEPTH);
                    b.fetch(S::DEPTH);
                }
                patch.multiply(slab(number));
            }
            patch.finish(&self.0.share(S::SIZE));
        }
    }
}
