//! The kernels of `sortingNetworks`.
#![no_std]

use cuda_std::{kernel, thread};
use cust_core::DeviceCopy;
use support::{Unroll, grid, shared};

/// The threads of a block.
pub const THREADS: u32 = 1024;
/// How many records a block holds in shared memory.
pub const TILE: u32 = 4 * THREADS;

/// A key and what goes along with it. The alignment lets one instruction move both.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C, align(8))]
pub struct Record {
    /// What records are ordered by.
    pub key: u32,
    /// What goes along.
    pub value: u32,
}

/// One layer of comparisons, none of which share a record. Sorted lists of `size / 2` become sorted
/// lists of `size` through the layers whose `gap` goes from `size / 2` down to 1.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Layer {
    /// A power of two.
    pub size: u32,
    /// A smaller one.
    pub gap: u32,
}

impl Layer {
    /// The two places of comparison `number`, lower first, unless the network leaves it out.
    ///
    /// Every comparison puts the lesser key in the lower place. So places past the end act as if they had
    /// the greatest key, are never swapped, and need not exist: the length can be anything.
    #[inline(always)]
    fn places<const BITONIC: bool>(self, number: u32) -> Option<(u32, u32)> {
        let Self { size, gap } = self;
        let low = 2 * number - (number & (gap - 1));
        match (BITONIC, gap == size / 2) {
            (true, true) => Some((low, low ^ (size - 1))), // the second list is taken backwards
            (true, false) | (false, true) => Some((low, low + gap)),
            (false, false) => {
                ((low & (size - 1)) + 2 * gap < size).then_some((low + gap, low + 2 * gap))
            }
        }
    }

    /// Makes comparison `number`, among `len` records that no other thread has in this layer.
    #[inline(always)]
    unsafe fn compare<const BITONIC: bool>(self, records: *mut Record, len: u32, number: u32) {
        if let Some((low, high)) = self.places::<BITONIC>(number).filter(|&(_, high)| high < len) {
            // SAFETY: both are among the records.
            unsafe {
                let (low, high) = (records.add(low as usize), records.add(high as usize));
                let (a, b) = (low.cast::<u64>().read(), high.cast::<u64>().read());
                // The key is the low half of a record's word.
                if a as u32 > b as u32 {
                    low.cast::<u64>().write(b);
                    high.cast::<u64>().write(a);
                }
            }
        }
    }
}

/// Applies one layer in global memory.
///
/// # Safety
/// The launch is one-dimensional, with a thread for each two of the power of two that covers `len`.
/// There are that many `records`.
#[kernel(instances(<true>, <false>))]
pub unsafe fn one_layer<const BITONIC: bool>(records: *mut Record, len: u32, layer: Layer) {
    // SAFETY: as the caller promises.
    unsafe { layer.compare::<BITONIC>(records, len, grid::thread_index() as u32) }
}

/// Applies, in shared memory, the layers from `first` on that stay inside a tile. It goes on to the end of
/// that size, or of the size of a tile if that is larger.
///
/// # Safety
/// Each [`TILE`] has a block of [`THREADS`] threads. Both arrays have `len` records, and may be the same.
#[kernel(max_threads = THREADS, instances(<true>, <false>))]
pub unsafe fn many_layers<const BITONIC: bool>(
    input: *const Record,
    output: *mut Record,
    len: u32,
    first: Layer,
) {
    let (tile, tid) = (shared!([Record; TILE as usize]).cast::<Record>(), thread::thread_idx_x());
    let start = (thread::block_idx_x() * TILE) as usize;
    let (len, mut layer) = (TILE.min(len - start as u32), first);
    let mine = || {
        (0..TILE / THREADS)
            .unroll()
            .map(|turn| turn * THREADS + tid)
            .filter(|&at| at < len)
            .map(|at| at as usize)
    };
    // SAFETY: a barrier follows each layer, and the tile is this block's alone.
    unsafe {
        mine().for_each(|at| *tile.add(at) = *input.add(start + at));
        thread::sync_threads();
        while layer.gap > 0 {
            for turn in (0..TILE / 2 / THREADS).unroll() {
                layer.compare::<BITONIC>(tile, len, turn * THREADS + tid);
            }
            thread::sync_threads();
            layer = match layer {
                Layer { size, gap: 1 } if size < TILE => Layer { size: 2 * size, gap: size },
                Layer { size, gap } => Layer { size, gap: gap / 2 },
            };
        }
        mine().for_each(|at| *output.add(start + at) = *tile.add(at));
    }
}
