//! Moves values of any size into the order that a sort of their indices has found.

use crate::{Algorithm, Global};
use support::{Unroll, grid};

const THREADS: usize = 256;

/// Copies values, given as bytes, from one array to another.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Gather {
    pub from: Global<u8>,
    pub to: Global<u8>,
    /// Of one value. With 0, nothing is copied.
    pub bytes: usize,
    /// For each place in `to`, the index of its value in `from`.
    pub indices: Global<u32>,
}

impl Gather {
    /// # Safety
    /// Both indices are inside their arrays, and `to` is this thread's.
    #[inline(always)]
    pub(super) unsafe fn copy(self, from: usize, to: usize) {
        let (from, to) = (self.from.at(from * self.bytes), self.to.at(to * self.bytes));
        // SAFETY: as the caller promises. An array is aligned as the size of its elements allows.
        unsafe {
            if self.bytes.is_multiple_of(4) {
                let (from, to) = (from.cast::<u32>(), to.cast::<u32>());
                (0..self.bytes / 4)
                    .unroll_by::<1>()
                    .for_each(|word| *to.add(word) = *from.add(word));
            } else {
                (0..self.bytes).unroll_by::<1>().for_each(|byte| *to.add(byte) = *from.add(byte));
            }
        }
    }
}

/// There is a thread for each index.
impl Algorithm for Gather {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS;

    #[inline(always)]
    unsafe fn run(self) {
        let at = grid::thread_index() as usize;
        if at < self.indices.len {
            // SAFETY: as the caller promises.
            unsafe { self.copy(*self.indices.at(at) as usize, at) };
        }
    }
}
