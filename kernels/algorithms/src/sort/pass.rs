//! One pass of the sort. A block orders its tile in shared memory first, so that the stores of keys
//! with the same digit are coalesced.

use super::{Bits, DIGITS, Encode, Encoding, look_back::Status, rank::Cursors};
use crate::{Algorithm, Global};
use bytemuck::Pod;
use cuda_std::{shared::dynamic_shared_mem, thread};
use support::{Unroll, bits::opaque, block, shared, warp};

/// Each thread also looks after one digit.
const THREADS: usize = DIGITS;
const SMALL_ITEMS: usize = 15;
/// With these and the cursors, a block has nearly the 48 KiB that it may have without asking.
const MAX_ITEMS: usize = 38;

/// Orders keys by their digit in one place, and keeps the order of equals. Each takes along a value `V`,
/// which is `()`, `u32` or `u64`.
///
/// A large tile writes longer runs of each digit, which memory takes faster. A small one is done sooner.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass<B, V, const IS_LARGE: bool, E = Encoding<B>> {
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

impl<B, V, const IS_LARGE: bool, E> Pass<B, V, IS_LARGE, E> {
    const HAS_VALUES: bool = size_of::<V>() > 0;
    const IS_WIDE: bool = size_of::<B>() == 8 || size_of::<V>() == 8;
    /// How many keys a thread has.
    const ITEMS: usize = match (IS_LARGE, Self::IS_WIDE || Self::HAS_VALUES) {
        (false, _) => SMALL_ITEMS,
        (true, true) => 34,
        (true, false) => MAX_ITEMS,
    };
}

/// There is a block for each tile.
impl<B: Bits, V: Pod, const IS_LARGE: bool, E: Encode<B>> Algorithm for Pass<B, V, IS_LARGE, E> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS * Self::ITEMS;
    const MIN_BLOCKS: usize = if IS_LARGE && (Self::IS_WIDE || Self::HAS_VALUES) { 2 } else { 3 };
    const SHARED_BYTES: usize = if IS_LARGE && Self::IS_WIDE { 8 * Self::TILE } else { 0 };

    #[inline(always)]
    unsafe fn run(self) {
        let (tid, items) = (thread::thread_idx_x() as usize, Self::ITEMS);
        // The keys in their new order, and later in their place the values.
        let ordered_keys = match (IS_LARGE, Self::IS_WIDE) {
            (false, false) => shared!([u32; THREADS * SMALL_ITEMS]).cast::<B>(),
            (false, true) => shared!([u64; THREADS * SMALL_ITEMS]).cast(),
            (true, false) => shared!([u32; THREADS * MAX_ITEMS]).cast(),
            (true, true) => dynamic_shared_mem(),
        };
        let ordered_values = ordered_keys.cast::<V>();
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
            (Cursors::cleared(), block::ticket(self.statuses.at(0)) as usize)
        };
        let present = self.keys.left(tile * Self::TILE, Self::TILE);

        // 1. Read.
        // SAFETY: the tile has that many keys.
        let keys = unsafe { self.read_keys(tile, present) };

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
        let mut positions = Packed::<16>::default();
        for item in (0..items).unroll() {
            // SAFETY: the whole warp is here, and each key gets a position of its own.
            unsafe {
                let position = cursors.advance(keys[item].digit(place));
                ordered_keys.add(position).write(keys[item]);
                if Self::HAS_VALUES {
                    positions.set(item, position);
                }
            }
        }
        // The keys' registers are free, and the values have until step 6 to arrive.
        // SAFETY: the tile has that many.
        let values = unsafe { self.read_values(tile, present) };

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

        // 5. Write the keys.
        let mut digits = Packed::<8>::default();
        // SAFETY: nobody writes the shifts now.
        let destination = |digit: usize, item: usize| unsafe {
            shifts.add(digit).read().wrapping_add((item * THREADS + tid) as u32) as usize
        };
        let is_inside = |item: usize| (tid as u32) + ((item * THREADS) as u32) < present;
        let mut write = |item: usize, is_plain: bool| {
            // SAFETY: each key has a place of its own in the output.
            unsafe {
                let key = ordered_keys.add(item * THREADS + tid).read();
                let digit = key.digit(place);
                if Self::HAS_VALUES {
                    digits.set(item, digit);
                }
                let to = self.sorted_keys.at(destination(digit, item));
                if is_plain {
                    *to = key;
                } else if is_inside(item) {
                    *to = self.writing.decode(key);
                }
            }
        };
        if present as usize == Self::TILE && self.writing.is_identity() {
            (0..items).unroll().for_each(|item| write(item, true));
        } else {
            (0..items).unroll().for_each(|item| write(item, false));
        }

        // 6. The values go the same way.
        if Self::HAS_VALUES {
            thread::sync_threads();
            for item in (0..items).unroll() {
                // SAFETY: the position is this value's alone, and the keys have been read.
                unsafe { ordered_values.add(positions.get(item)).write(values[item]) };
            }
            thread::sync_threads();
            for item in (0..items).unroll() {
                // SAFETY: as for its key.
                unsafe {
                    let value = ordered_values.add(item * THREADS + tid).read();
                    let to = self.sorted_values.at(destination(digits.get(item), item));
                    if is_inside(item) {
                        *to = value;
                    }
                }
            }
        }
    }
}

impl<B: Bits, V: Pod, const IS_LARGE: bool, E: Encode<B>> Pass<B, V, IS_LARGE, E> {
    /// This thread's encoded keys. The last tile is filled up with the greatest, which stays at its end.
    #[inline(always)]
    unsafe fn read_keys(self, tile: usize, present: u32) -> [B; MAX_ITEMS] {
        let mut keys = [self.reading.decode(!B::zeroed()); MAX_ITEMS];
        // SAFETY: as the caller promises.
        Self::visit(tile, present, |item, index| keys[item] = unsafe { *self.keys.at(index) });
        if !self.reading.is_identity() {
            (0..Self::ITEMS).unroll().for_each(|item| keys[item] = self.reading.encode(keys[item]));
        }
        keys
    }

    #[inline(always)]
    unsafe fn read_values(self, tile: usize, present: u32) -> [V; MAX_ITEMS] {
        let mut values = [V::zeroed(); MAX_ITEMS];
        let are_indices = size_of::<V>() == 4 && self.values.address() == 0;
        // SAFETY: as the caller promises, and an index is the size of a `V`.
        Self::visit(tile, present, |item, index| unsafe {
            values[item] = match are_indices {
                true => core::mem::transmute_copy(&[index as u32; 2]),
                false => *self.values.at(index),
            };
        });
        values
    }

    /// Gives `visit` each of this thread's items that is among those `present`, and its index in the input.
    #[inline(always)]
    fn visit(tile: usize, present: u32, mut visit: impl FnMut(usize, usize)) {
        let in_tile = warp::index() * Self::ITEMS as u32 * 32 + warp::lane();
        let first = tile * Self::TILE + in_tile as usize;
        if present as usize == Self::TILE {
            (0..Self::ITEMS).unroll().for_each(|item| visit(item, first + item * 32));
        } else {
            for item in (0..Self::ITEMS).unroll() {
                if in_tile + item as u32 * 32 < present {
                    visit(item, first + item * 32);
                }
            }
        }
    }
}

/// A small number for each item, several to a register.
#[derive(Default)]
struct Packed<const BITS: usize>([u32; MAX_ITEMS / 2]);

impl<const BITS: usize> Packed<BITS> {
    /// The items must be set in their order.
    #[inline(always)]
    fn set(&mut self, item: usize, number: usize) {
        let (word, shift) = (&mut self.0[item * BITS / 32], item * BITS % 32);
        *word = opaque(*word + ((number as u32) << shift));
    }

    #[inline(always)]
    fn get(&self, item: usize) -> usize {
        ((self.0[item * BITS / 32] >> (item * BITS % 32)) % (1 << BITS)) as usize
    }
}
