//! Copies an operand to the layout that the tensor cores' kernels need: K-major, each line a
//! whole number of aligned 16-byte chunks. A tile goes by way of shared memory, so that both the loads
//! and the stores are coalesced.

use super::Operand;
use crate::{Algorithm, Global};
use bytemuck::Pod;
use cuda_std::thread;
use support::{Unroll, array_from_fn, memory::store_vector, shared};

const THREADS: usize = 256;
const LINES: usize = 64;
const LINE_BYTES: usize = 128;
/// With this padding, the elements at one depth are spread over the banks.
const PADDED_BYTES: usize = LINE_BYTES + 8;

/// `T` is the unsigned integer of an element's size.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pack<T> {
    pub from: Operand<T>,
    pub k: usize,
    /// Dense, with [`Pack::padded`] elements to a line. The padding is zeros.
    pub to: Global<T>,
}

impl<T> Pack<T> {
    const DEPTH: usize = LINE_BYTES / size_of::<T>();

    #[inline(always)]
    pub fn padded(k: usize) -> usize {
        k.next_multiple_of(16 / size_of::<T>())
    }

    /// How many tiles a matrix has, across its lines and along them.
    #[inline(always)]
    pub fn tiles(&self) -> (usize, usize) {
        (self.from.lines.div_ceil(LINES), self.k.div_ceil(Self::DEPTH))
    }
}

/// Each batch has a block for each tile.
impl<T: Pod> Algorithm for Pack<T> {
    const THREADS: usize = THREADS;
    const TILE: usize = LINES * Self::DEPTH;

    #[inline(always)]
    unsafe fn run(self) {
        let (tid, block) = (thread::thread_idx_x() as usize % THREADS, thread::block_idx_x());
        let (across, along) = ((self.tiles().0 as u32).max(1), (self.tiles().1 as u32).max(1));
        let (first_depth, first_line) =
            ((block % along) as usize * Self::DEPTH, (block / along % across) as usize * LINES);
        let batch = (block / along / across) as usize;
        let (from, padded) = (self.from.of_batch(batch), Self::padded(self.k));
        let tile = shared!([u8; LINES * PADDED_BYTES]).cast::<u8>();

        // This thread's first element, and the step to each next one.
        let ((line, depth), step) = match from.is_k_major() {
            true => ((tid / Self::DEPTH, tid % Self::DEPTH), (THREADS / Self::DEPTH, 0)),
            false => ((tid % LINES, tid / LINES), (0, THREADS / LINES)),
        };
        let place = |turn: usize| (line + turn * step.0, depth + turn * step.1);
        let mut elements = [T::zeroed(); LINES * LINE_BYTES / THREADS];
        // SAFETY: what is read and written is inside its matrix. Each place in the tile is one thread's
        // until the barrier, and so is each chunk of the output.
        unsafe {
            for turn in (0..Self::TILE / THREADS).unroll() {
                let (line, depth) = (first_line + place(turn).0, first_depth + place(turn).1);
                if line < from.lines && depth < self.k {
                    elements[turn] = *from.at(line, depth);
                }
            }
            for turn in (0..Self::TILE / THREADS).unroll() {
                *tile.add(place(turn).0 * PADDED_BYTES).cast::<T>().add(place(turn).1) =
                    elements[turn];
            }
            thread::sync_threads();
            for chunk in
                (0..LINES * LINE_BYTES / 16 / THREADS).unroll().map(|turn| turn * THREADS + tid)
            {
                let (line, byte) = (chunk * 16 / LINE_BYTES, chunk * 16 % LINE_BYTES);
                let halves = tile.add(line * PADDED_BYTES + byte).cast::<u64>();
                let (line, depth) = (first_line + line, first_depth + byte / size_of::<T>());
                if line < from.lines && depth < padded {
                    let to = self.to.at((batch * from.lines + line) * padded + depth);
                    store_vector::<u64, 2>(to.cast(), array_from_fn(|half| *halves.add(half)));
                }
            }
        }
    }
}
