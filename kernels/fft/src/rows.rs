//! Whole rows of one length, each in a single pass.

use crate::{Ends, FftFloat, Pass};
use algorithms::Algorithm;

/// A [`Pass`] over rows of 2^`BITS`. With that a constant, most of its index arithmetic folds away.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rows<T, const BITS: u32> {
    pub ends: Ends<T>,
    pub rows: usize,
}

/// The grid has a block for each tile.
impl<T: FftFloat, const BITS: u32> Algorithm for Rows<T, BITS> {
    const TILE: usize = Pass::<T>::TILE;
    const THREADS: usize = Pass::<T>::THREADS;
    const MIN_BLOCKS: usize = 4;

    #[inline(always)]
    unsafe fn run(self) {
        let (ends, butterflies) = (self.ends, self.rows);
        let pass =
            Pass { ends, butterflies, inner: 1, length_bits: BITS, radix_bits: BITS, span_bits: 0 };
        // SAFETY: the launch is the same.
        unsafe { pass.run() }
    }
}
