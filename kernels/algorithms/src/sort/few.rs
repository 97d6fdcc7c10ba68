//! The whole sort of a few keys, by one block. Only their indices move from pass to pass, in shared
//! memory: the keys stay where they are, in the L1 cache.

use super::{Bits, Encode, Encoding, Gather, rank::Cursors};
use crate::{Algorithm, Global};
use cuda_std::thread;
use support::{Unroll, shared, warp};

const WARPS: usize = 16;
const THREADS: usize = 32 * WARPS;
/// Two lists of 16-bit indices and the cursors fit in the 48 KiB that a block has without asking.
const MAX_KEYS: usize = 15 * THREADS;

/// Sorts up to a tile of keys. Each output is [`Global::NONE`] if it is not wanted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Few<B> {
    pub keys: Global<B>,
    pub sorted_keys: Global<B>,
    /// Its `indices` are an output here.
    pub values: Gather,
    pub encoding: Encoding<B>,
    pub passes: u32,
}

/// There is one block.
impl<B: Bits> Algorithm for Few<B> {
    const THREADS: usize = THREADS;
    const TILE: usize = MAX_KEYS;

    #[inline(always)]
    unsafe fn run(self) {
        let (len, tid) = (self.keys.len, thread::thread_idx_x() as usize);
        let mut order = shared!([u16; MAX_KEYS]).cast::<u16>();
        let mut next_order = shared!([u16; MAX_KEYS]).cast::<u16>();
        // The lists are filled up to whole rows with indices that sort last, and so stay at the end.
        let rows = len.div_ceil(THREADS);
        let first = warp::index() as usize * rows * 32 + warp::lane() as usize;
        let own = || (0..rows).unroll_by::<2>().map(|row| first + row * 32);

        // SAFETY: a thread reads its own part of one list, and writes the positions that it is given in
        // the other. Barriers follow each of the cursors' steps.
        unsafe {
            own().for_each(|at| *order.add(at) = at as u16);
            for place in (0..self.passes).unroll_by::<1>() {
                let digit = |index: u16| match usize::from(index) {
                    index if index < len => self.encoding.encode(*self.keys.at(index)).digit(place),
                    _ => super::DIGITS - 1,
                };
                let cursors = Cursors::<WARPS>::cleared();
                thread::sync_threads();
                own().for_each(|at| cursors.count(digit(*order.add(at))));
                thread::sync_threads();
                cursors.settle(|_| ());
                thread::sync_threads();
                for index in own().map(|at| *order.add(at)) {
                    *next_order.add(cursors.advance(digit(index))) = index;
                }
                thread::sync_threads();
                (order, next_order) = (next_order, order);
            }
        }

        for at in (tid..len).step_by(THREADS).unroll_by::<2>() {
            // SAFETY: the first `len` indices are the keys', and the place is this thread's.
            unsafe {
                let index = usize::from(*order.add(at));
                if self.sorted_keys.len > 0 {
                    *self.sorted_keys.at(at) = *self.keys.at(index);
                }
                if self.values.indices.len > 0 {
                    *self.values.indices.at(at) = index as u32;
                }
                self.values.copy(index, at);
            }
        }
    }
}
