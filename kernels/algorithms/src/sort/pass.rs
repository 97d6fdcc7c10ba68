//! One pass of the sort. A block orders its tile in shared memory first, so that the stores of keys
//! with the same digit are coalesced.

use super::{Bits, DIGITS, Encode, Encoding, look_back::Status, rank::Cursors};
use crate::{Algorithm, Global};
use bytemuck::Pod;
use cuda_std::thread;
use support::{Unroll, block, shared, warp};

/// Each thread also looks after one digit.
const THREADS: usize = DIGITS;
/// How many 32-bit words of keys and values a thread has.
const WORDS: usize = 30;

/// Orders keys by their digit in one place, and keeps the order of equals. Each takes along a value `V`,
/// which is `()`, `u32` or `u64`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass<B, V, E = Encoding<B>> {
    pub keys: Global<B>,
    /// If these are `u32`s and [`Global::NONE`], each key's value is its index.
    pub values: Global<V>,
    pub sorted_keys: Global<B>,
    pub sorted_values: Global<V>,
    /// What [`CountDigits`](super::CountDigits) wrote for this place.
    pub counts: Global<u32>,
    /// Zeros: [`DIGITS`], and as many more for each block.
    pub statuses: Global<u32>,
    /// The keys stay encoded from the first pass to the last.
    pub reading: E,
    pub writing: E,
    pub place: u32,
}

impl<B, V, E> Pass<B, V, E> {
    const ITEMS: usize = 4 * WORDS / (size_of::<B>() + size_of::<V>());
}

/// There is a block for each tile.
impl<B: Bits, V: Pod, E: Encode<B>> Algorithm for Pass<B, V, E> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS * Self::ITEMS;
    /// They need 160 KiB of shared memory. On a card with less, the runtime lowers the bound.
    const MIN_BLOCKS: usize = 4;

    #[inline(always)]
    unsafe fn run(self) {
        let (tid, items) = (thread::thread_idx_x() as usize, Self::ITEMS);
        // The keys in their new order, and after them the values.
        let ordered_keys = shared!([u32; THREADS * WORDS]).cast::<B>();
        let ordered_values = ordered_keys.wrapping_add(Self::TILE).cast::<V>();
        // For each digit, what turns a position in the tile into one in the output.
        let shifts = shared!([u32; DIGITS]).cast::<u32>();
        // Coming from memory, it hides from the assembler that step 3's digits are those of step 2. It
        // would keep them all, and spill registers.
        let place_again = shared!(u32);

        // SAFETY: what is written is this thread's until the ticket's barrier.
        let (cursors, tile) = unsafe {
            if tid == 0 {
                place_again.write(self.place);
            }
            (Cursors::<{ THREADS / 32 }>::cleared(), block::ticket(self.statuses.at(0)) as usize)
        };
        let present = self.keys.left(tile * Self::TILE, Self::TILE) as usize;

        // 1. Read.
        // SAFETY: the tile has that many keys.
        let (keys, values) = unsafe { self.read(tile, present) };

        // 2. Count, and tell the later tiles at once.
        for item in (0..items).unroll() {
            // SAFETY: the ticket's barrier has followed the clearing.
            unsafe { cursors.count(keys[item].digit(self.place)) };
        }
        thread::sync_threads();
        let status = Status(self.statuses.at((tile + 1) * DIGITS + tid));
        // SAFETY: the status is this thread's, and the whole block is here.
        let (count, start_in_tile) = unsafe {
            cursors.settle(|count| {
                if tile > 0 {
                    status.publish_count(count);
                }
            })
        };
        thread::sync_threads();

        // 3. Order the tile.
        // SAFETY: it was written before the first barrier.
        let place = unsafe { place_again.read() };
        for item in (0..items).unroll() {
            // SAFETY: the whole warp is here, and each key gets a position of its own.
            unsafe {
                let position = cursors.advance(keys[item].digit(place));
                ordered_keys.add(position).write(keys[item]);
                ordered_values.add(position).write(values[item]);
            }
        }

        // 4. Learn where this tile's keys go. The first tile starts after all keys with lower digits.
        // SAFETY: the status and the shift are this thread's, and the whole block takes one branch.
        unsafe {
            let start = match tile {
                0 => block::exclusive_sum(*self.counts.at(tid)),
                _ => status.start(tile),
            };
            status.publish_end(start + count);
            shifts.add(tid).write(start.wrapping_sub(start_in_tile));
        }
        thread::sync_threads();

        // 5. Write.
        let write = |position: usize, decodes: bool| {
            // SAFETY: each key has a place of its own in the output.
            unsafe {
                let key = ordered_keys.add(position).read();
                let to = shifts.add(key.digit(place)).read().wrapping_add(position as u32) as usize;
                *self.sorted_keys.at(to) = if decodes { self.writing.decode(key) } else { key };
                *self.sorted_values.at(to) = ordered_values.add(position).read();
            }
        };
        if present < Self::TILE {
            (tid..present).step_by(THREADS).unroll_by::<1>().for_each(|at| write(at, true));
        } else if self.writing.is_identity() {
            (0..items).unroll().for_each(|item| write(item * THREADS + tid, false));
        } else {
            (0..items).unroll().for_each(|item| write(item * THREADS + tid, true));
        }
    }
}

impl<B: Bits, V: Pod, E: Encode<B>> Pass<B, V, E> {
    /// This thread's encoded keys, and their values. The last tile is filled up with the greatest key,
    /// which stays at its end.
    #[inline(always)]
    unsafe fn read(self, tile: usize, present: usize) -> ([B; WORDS], [V; WORDS]) {
        let in_tile = warp::index() as usize * Self::ITEMS * 32 + warp::lane() as usize;
        let index = |item: usize| tile * Self::TILE + in_tile + item * 32;
        let are_indices = size_of::<V>() == 4 && self.values.address() == 0;
        let greatest = self.reading.decode(!B::zeroed());
        let (mut keys, mut values) = ([greatest; WORDS], [V::zeroed(); WORDS]);
        // SAFETY: the key and its value are inside their arrays, and an index is the size of a `V`.
        let mut read = |item: usize| unsafe {
            keys[item] = *self.keys.at(index(item));
            values[item] = match are_indices {
                true => core::mem::transmute_copy(&[index(item) as u32; 2]),
                false => *self.values.at(index(item)),
            };
        };
        if present == Self::TILE {
            (0..Self::ITEMS).unroll().for_each(read);
        } else {
            for item in (0..Self::ITEMS).unroll() {
                if in_tile + item * 32 < present {
                    read(item);
                }
            }
        }
        if !self.reading.is_identity() {
            (0..Self::ITEMS).unroll().for_each(|item| keys[item] = self.reading.encode(keys[item]));
        }
        (keys, values)
    }
}
