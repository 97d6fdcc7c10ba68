//! Tiles on the tensor cores, with `mma.sync`, from `sm_80` on. A ring of slabs in shared memory is
//! filled by `cp.async`, several slabs ahead of the arithmetic.
//!
//! A slab is 128 bytes of each of the tile's lines, A's and then B's, whatever the type. A 16-bit B may
//! be [`RowMajor`] instead. Its part of a slab is then squares of 64 columns, with a line for each depth.

mod copier;
mod patch;

use super::{
    Element, Gemm, Problem, Tile,
    schedule::{Cut, Piece},
};
use crate::Algorithm;
use copier::Copier;
use core::marker::PhantomData;
use cuda_std::{shared::dynamic_shared_mem, thread};
use patch::Patch;
use support::{Unroll, async_copy, memory::SharedAddress, mma};

const LINE_BYTES: usize = 128;
const CHUNK_BYTES: usize = 16;
/// How many instructions deep a slab is.
const STEPS: usize = LINE_BYTES / mma::DEPTH_BYTES;

/// Where a byte of a line is in a slab. Each of 8 lines has its chunks in another order, so that reading
/// the same chunk of all 8, or the same pair of chunks of 4, has no bank conflicts.
#[inline(always)]
fn swizzled(line: usize, byte: usize) -> usize {
    line * LINE_BYTES + (byte ^ ((line % 4 * 2 + line / 4 % 2) * CHUNK_BYTES))
}

/// How a block's work is cut up.
pub trait Tiling: Copy {
    /// The rows and columns of a block's tile.
    const SIZE: (usize, usize);
    /// How its warps stand. Each has at most 64 rows and columns, in multiples of 16.
    const WARPS: (usize, usize);
    /// In the ring: 2 to 4.
    const SLABS: usize;
    /// How many blocks share a multiprocessor's registers.
    const BLOCKS: usize;
    const B_IS_ROW_MAJOR: bool = false;

    const THREADS: usize = 32 * Self::WARPS.0 * Self::WARPS.1;
    const SLAB_BYTES: usize = (Self::SIZE.0 + Self::SIZE.1) * LINE_BYTES;
}

macro_rules! tilings {
    ($($name:ident: $size:expr, $warps:expr, $slabs:literal, $blocks:literal;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Tiling for $name {
            const SIZE: (usize, usize) = $size;
            const WARPS: (usize, usize) = $warps;
            const SLABS: usize = $slabs;
            const BLOCKS: usize = $blocks;
        }
    )*};
}

tilings! {
    Thin: (32, 128), (1, 4), 4, 2;
    // For a long A with a shallow K, where many short blocks hide more latency than a long ring.
    Tall: (128, 32), (4, 1), 2, 5;
    Small: (64, 64), (2, 2), 4, 3;
    Square: (128, 128), (2, 4), 3, 1;
    Large: (128, 256), (2, 4), 3, 1;
}

/// The same tiling, for a 16-bit B that is not K-major.
#[derive(Clone, Copy)]
pub struct RowMajor<S>(PhantomData<S>);

/// The side of a square of such a B.
const SQUARE: usize = LINE_BYTES / 2;

impl<S: Tiling> Tiling for RowMajor<S> {
    const SIZE: (usize, usize) = S::SIZE;
    const WARPS: (usize, usize) = S::WARPS;
    const SLABS: usize = S::SLABS;
    const BLOCKS: usize = S::BLOCKS;
    const B_IS_ROW_MAJOR: bool = true;
}

/// Both operands must [come in](super::Operand::comes_in) 16 bytes, or have been [packed](super::Pack).
/// They are [K-major](super::Operand::is_k_major), unless the tiling says otherwise.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct OnTensorCores<T: Element, S>(pub Problem<T>, pub PhantomData<S>);

impl<T: Element + mma::Element<Sum = <T as Element>::Sum>, S: Tiling> Gemm<T>
    for OnTensorCores<T, S>
{
    const STREAMS: bool = false;

    fn tile(_: &Problem<T>) -> Tile {
        let ((rows, columns), depth) = (S::SIZE, LINE_BYTES / size_of::<T>());
        Tile { rows, columns, depth }
    }
}

impl<T: Element + mma::Element<Sum = <T as Element>::Sum>, S: Tiling> Algorithm
    for OnTensorCores<T, S>
{
    const THREADS: usize = S::THREADS;
    const TILE: usize = S::SIZE.0 * S::SIZE.1;
    const MIN_BLOCKS: usize = S::BLOCKS;
    const SHARED_BYTES: usize = S::SLABS * S::SLAB_BYTES;

    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: the whole block is here.
        unsafe { self.multiply(Piece(thread::block_idx_x())) }
    }
}

impl<T: Element + mma::Element<Sum = <T as Element>::Sum>, S: Tiling> OnTensorCores<T, S> {
    const CUT: Cut =
        Cut { size: S::SIZE, depth: LINE_BYTES / size_of::<T>(), blocks: 1, ties_strides: false };

    #[inline(always)]
    unsafe fn multiply(self, piece: Piece) {
        let shared = dynamic_shared_mem::<u8>();
        let copier = Copier::<S>::new(&self.0.share(piece, Self::CUT));
        let mut patch = Patch::<T, S>::new(shared);
        let place = |slab: u32| (slab % S::SLABS as u32) as usize * S::SLAB_BYTES;
        // SAFETY: the whole block is here. A slab is read after each thread has waited for its own chunks
        // of it and has then reached the barrier, and is filled again only after the next barrier.
        unsafe {
            // A slab past the last is all zeros and is never read, which spares the loop a test.
            let start_copies =
                |slab: u32, step| copier.start(slab, step, SharedAddress::of(shared) + place(slab));
            for at in (0..(S::SLABS - 1) * STEPS).unroll() {
                start_copies((at / STEPS) as u32, at % STEPS);
            }
            for slab in (0..copier.slabs()).unroll_by::<1>() {
                match S::SLABS {
                    2 => async_copy::wait::<0>(),
                    3 => async_copy::wait::<1>(),
                    _ => async_copy::wait::<2>(),
                }
                thread::sync_threads();
                for step in (0..STEPS).unroll() {
                    patch.multiply(place(slab), step, || {
                        start_copies(slab + S::SLABS as u32 - 1, step)
                    });
                }
            }
            async_copy::wait::<0>();
            patch.finish(&self.0.share(piece, Self::CUT));
        }
    }
}
