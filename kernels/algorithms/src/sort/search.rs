//! Binary searches of sorted keys, one to a thread.

use super::{Bits, Encode, Encoding};
use crate::{Algorithm, Global};
use support::grid;

const THREADS: usize = 256;

/// Finds where each of some values would go among the keys.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Search<B> {
    pub sorted: Global<B>,
    pub values: Global<B>,
    /// One for each value.
    pub positions: Global<u64>,
    pub encoding: Encoding<B>,
    /// Whether a value goes after the keys that equal it, or before them.
    pub goes_after: bool,
}

/// There is a thread for each value.
impl<B: Bits> Algorithm for Search<B> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS;

    #[inline(always)]
    unsafe fn run(self) {
        let at = grid::thread_index() as usize;
        if at >= self.values.len {
            return;
        }
        // SAFETY: every index is inside its array, and the position is this thread's.
        unsafe {
            let value = self.encoding.encode(*self.values.at(at));
            let (mut low, mut high) = (0, self.sorted.len);
            while low < high {
                let middle = low.midpoint(high);
                let key = self.encoding.encode(*self.sorted.at(middle));
                match key < value || (self.goes_after && key == value) {
                    true => low = middle + 1,
                    false => high = middle,
                }
            }
            *self.positions.at(at) = low as u64;
        }
    }
}
