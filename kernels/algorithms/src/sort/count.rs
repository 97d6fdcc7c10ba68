//! Counts the digits in all places of the keys at once.

use super::{Bits, DIGIT_BITS, DIGITS, Encode, Encoding};
use crate::{Algorithm, Global, chunk};
use cuda_std::thread;
use support::{Unroll, atomic, memory::load_vector, shared, warp};

const THREADS: usize = 1024;

type Reader = chunk::Reader<THREADS, 2>;

/// Adds to `counts[place][digit]` how many keys have that digit in that place.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountDigits<B, E = Encoding<B>> {
    pub keys: Global<B>,
    pub counts: Global<u32>,
    pub encoding: E,
}

/// Any grid will do.
impl<B: Bits, E: Encode<B>> Algorithm for CountDigits<B, E> {
    const THREADS: usize = THREADS;
    const TILE: usize = Reader::tile::<B>();

    #[inline(always)]
    unsafe fn run(self) {
        // Each place has several copies of its counters, so that a digit has one in each of the 32 banks.
        let (places, copies) = (size_of::<B>(), 32 / size_of::<B>());
        let counters = shared!([[u32; 32]; DIGITS]).cast::<u32>();
        let (tid, lane) = (thread::thread_idx_x() as usize, warp::lane() as usize);
        for turn in (0..32 * DIGITS / THREADS).unroll() {
            // SAFETY: the counter is this thread's until the barrier.
            unsafe { counters.add(turn * THREADS + tid).write(0) };
        }
        thread::sync_threads();

        // Each part of a warp starts at another place, so there are no bank conflicts.
        let count = |key: B, _, _| {
            let turned =
                self.encoding.encode(key).rotated_right((lane / copies) as u32 * DIGIT_BITS);
            for turn in (0..places).unroll() {
                let counter = turned.digit(turn as u32) * 32 + (lane + turn * copies) % 32;
                // SAFETY: between the barriers, every access is atomic.
                unsafe { atomic::add_in_shared(counters.add(counter), 1) };
            }
        };
        // SAFETY: as the caller promises.
        unsafe { Reader::for_each(self.keys, count) };
        thread::sync_threads();

        for turn in (0..places * DIGITS / THREADS).unroll() {
            let at = turn * THREADS + tid;
            // SAFETY: nobody writes the counters now, and the other blocks add atomically too.
            unsafe {
                let quad = |quad| load_vector::<u32, 4>(counters.add(at * copies + 4 * quad));
                let total = (0..copies / 4).unroll().flat_map(quad).sum();
                atomic::add(self.counts.at(at % places * DIGITS + at / places), total);
            }
        }
    }
}
