//! One pass of a Stockham FFT over global memory, whose radix is a whole FFT in shared memory.
//!
//! Stockham's order needs no bit reversal: each pass writes its results where the next wants them. A
//! *butterfly* here is one transform of the pass's radix, and a block takes as many as fill its tile.
//! The radix is no constant, so one kernel serves every length.

use crate::{
    Ends, FftFloat, load,
    radix::{POINTS, Points, butterflies, twiddled},
    roots, store,
};
use algorithms::Algorithm;
use cuda_std::thread;
use support::{Complex, Unroll, array_from_fn, shared};

const TILE_BYTES: usize = 32 << 10;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass<T> {
    /// They may be one array if this pass is the last.
    pub ends: Ends<T>,
    pub butterflies: usize,
    pub inner: usize,
    /// The length, the radix, and the product of the earlier passes' radices, as powers of two.
    pub length_bits: u32,
    pub radix_bits: u32,
    pub span_bits: u32,
}

/// A thread's butterfly in the tile, and its rank among the threads that share it.
#[derive(Clone, Copy)]
struct Mapping {
    butterfly: u32,
    rank: u32,
}

/// The grid has a block for each tile. The radix is from 16 to a tile.
impl<T: FftFloat> Algorithm for Pass<T> {
    const TILE: usize = TILE_BYTES / size_of::<Complex<T>>();
    const THREADS: usize = Self::TILE / POINTS;
    const MIN_BLOCKS: usize = 3;

    #[inline(always)]
    unsafe fn run(self) {
        let (stride_bits, rest_bits) = (self.radix_bits - 4, self.length_bits - self.radix_bits);
        let (from_step, to_step) = (self.inner << rest_bits, self.inner << self.span_bits);
        let (reader, writer) = (self.mapping(from_step), self.mapping(to_step));

        let mut points = [Complex::default(); POINTS];
        if let Some((start, j)) = self.locate(reader) {
            let first = start + j * self.inner + reader.rank as usize * from_step;
            // SAFETY: the butterfly is inside the array.
            points = array_from_fn(|i| unsafe {
                self.ends.load(first + i * (from_step << stride_bits))
            });
            if self.span_bits > 0 {
                let k = j as u32 & ((1 << self.span_bits) - 1);
                let root = roots::binary(k * reader.rank, self.span_bits + self.radix_bits);
                points = twiddled(points, k, self.span_bits + 4);
                points = array_from_fn(|i| points[i] * root);
            }
        }
        let points = match stride_bits {
            0 => butterflies::<T, 16>(points),
            // SAFETY: the whole block is here.
            _ => unsafe { self.in_shared_memory(points, reader, writer, from_step > 1) },
        };
        if let Some((start, j)) = self.locate(writer) {
            let k = j & ((1 << self.span_bits) - 1);
            let first = start + (((j - k) << self.radix_bits) + k) * self.inner;
            let first = first + writer.rank as usize * to_step;
            for i in (0..POINTS).unroll() {
                // SAFETY: the element is this thread's. In place, this block alone has read it, and is done.
                unsafe { self.ends.store(first + i * (to_step << stride_bits), points[i]) };
            }
        }
    }
}

impl<T: FftFloat> Pass<T> {
    /// Of the butterflies in a tile.
    #[inline(always)]
    fn count_bits(self) -> u32 {
        Self::TILE.ilog2() - self.radix_bits
    }

    /// The mapping that coalesces the accesses to a butterfly whose elements are `step` apart. Unless they
    /// are neighbours, neighbouring threads take neighbouring butterflies.
    #[inline(always)]
    fn mapping(self, step: usize) -> Mapping {
        let tid = thread::thread_idx_x();
        let low_bits = if step == 1 { self.radix_bits - 4 } else { self.count_bits() };
        let (low, high) = (tid & ((1 << low_bits) - 1), tid >> low_bits);
        if step == 1 {
            Mapping { butterfly: high, rank: low }
        } else {
            Mapping { butterfly: low, rank: high }
        }
    }

    /// Where a butterfly's line starts, and its number in that line.
    #[inline(always)]
    fn locate(self, mapping: Mapping) -> Option<(usize, usize)> {
        let number =
            ((thread::block_idx_x() as usize) << self.count_bits()) + mapping.butterfly as usize;
        let (inner, rest_bits) = (self.inner.max(1), self.length_bits - self.radix_bits);
        let (row, column) = if inner == 1 { (number, 0) } else { (number / inner, number % inner) };
        let start = ((row >> rest_bits) << self.length_bits) * inner + column;
        (number < self.butterflies).then_some((start, row & ((1 << rest_bits) - 1)))
    }

    /// The same algorithm again, with radix 16. Each stage starts and ends with a thread holding every
    /// `stride`th element from its rank on. The first has what is left of the radix, and no twiddles.
    ///
    /// # Safety
    /// The whole block must make this call.
    #[inline(always)]
    unsafe fn in_shared_memory(
        self,
        points: Points<T>,
        reader: Mapping,
        writer: Mapping,
        is_interleaved: bool,
    ) -> Points<T> {
        let tile = shared!([u8; TILE_BYTES + TILE_BYTES / 16]).cast::<Complex<T>>();
        let (butterfly_shift, shift) =
            if is_interleaved { (0, self.count_bits()) } else { (self.radix_bits, 0) };
        // One element of padding in 16 spreads a power-of-two stride over the banks.
        let place = |mapping: Mapping, element: u32| {
            let at = (mapping.butterfly << butterfly_shift) + (element << shift);
            tile.wrapping_add((at + (at >> 4)) as usize)
        };
        let stride = 1 << (self.radix_bits - 4);
        let start = |radix: u32, points: Points<T>| {
            let ways = POINTS as u32 / radix;
            for i in (0..POINTS as u32).unroll() {
                let element = (reader.rank + i % ways * stride) * radix + i / ways;
                // SAFETY: no other thread has this place.
                unsafe { store(place(reader, element), points[i as usize]) };
            }
        };
        let mut span_bits = (self.radix_bits - 1) % 4 + 1;
        match span_bits {
            1 => start(2, butterflies::<T, 2>(points)),
            2 => start(4, butterflies::<T, 4>(points)),
            3 => start(8, butterflies::<T, 8>(points)),
            _ => start(16, butterflies::<T, 16>(points)),
        }
        loop {
            thread::sync_threads();
            let is_last = span_bits + 4 == self.radix_bits;
            let mapping = if is_last { writer } else { reader };
            // SAFETY: nobody writes between the barriers.
            let points = array_from_fn(|i| unsafe {
                load(place(mapping, mapping.rank + i as u32 * stride))
            });
            let k = mapping.rank & ((1 << span_bits) - 1);
            let points = butterflies::<T, 16>(twiddled(points, k, span_bits + 4));
            if is_last {
                return points;
            }
            thread::sync_threads();
            for i in (0..POINTS).unroll() {
                let element = ((mapping.rank - k) << 4) + k + ((i as u32) << span_bits);
                // SAFETY: no other thread has this place.
                unsafe { store(place(mapping, element), points[i]) };
            }
            span_bits += 4;
        }
    }
}
