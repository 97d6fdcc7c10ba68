//! An exclusive prefix sum in one pass, by Merrill and Garland's *decoupled look-back*.
//!
//! A tile needs the sum of everything before it. So each block publishes its own tile's sum as soon as
//! it has it, and adds up its predecessors' backwards until it meets one that already knows its whole
//! prefix. Then it publishes that too. No block waits for more than a neighbour's *own* sum, and the
//! data stay in registers meanwhile, so each number is read once and written once.

use core::num::Wrapping;
use cuda_std::{kernel, thread};
use support::{
    Unroll, array_from_fn, atomic, block,
    memory::{load_vector, store_vector},
    shared, warp,
};

/// The threads of a block.
pub const THREADS: usize = 128;
/// A warp's part of a tile is this many rows, in which each lane has four neighbouring numbers.
/// A block reads nothing while it looks back, so the more of the registers hold data, the better.
const ROWS: usize = 24;
const ROW: usize = 32 * 4;
const WARPS: usize = THREADS / 32;
/// How many numbers a block scans.
pub const TILE: usize = WARPS * ROWS * ROW;

/// A tile's status is one word, so that the flag and the sum below it arrive together. It is 0 at first.
const OWN_SUM: u64 = 1 << 32;
const WHOLE_PREFIX: u64 = 2 << 32;

/// Sets each `output` to the wrapping sum of the `input` before it.
///
/// # Safety
/// There is a block of [`THREADS`] threads for each [`TILE`]. Both arrays have one length, and start
/// at multiples of 16 bytes. `scratch` is zeros: one, and one more for each block.
#[kernel(max_threads = THREADS, min_blocks = 3)]
pub unsafe fn scan(input: &[u32], output: *mut u32, scratch: *mut u64) {
    // SAFETY: the first word of the scratch is the counter.
    let tile = unsafe { block::ticket(scratch.cast()) } as usize;
    let (warp, lane) = (warp::index() as usize, warp::lane() as usize);
    let start = tile * TILE + warp * ROWS * ROW + lane * 4;

    // How many numbers there are from this thread's first on, as far as matters.
    let left = input.len().saturating_sub(start).min(TILE) as u32;
    let is_inside = |row: usize, i: usize| ((row * ROW + i) as u32) < left;
    let first = input.as_ptr().wrapping_add(start);

    // SAFETY: what is read is inside the input, and a quad starts at a multiple of 16 bytes.
    let quads: [[u32; 4]; ROWS] = array_from_fn(|row| unsafe {
        match is_inside(row, 3) {
            true => load_vector(first.add(row * ROW)),
            false => {
                array_from_fn(|i| if is_inside(row, i) { *first.add(row * ROW + i) } else { 0 })
            }
        }
    });
    let quad_sums = quads.map(|quad| quad.into_iter().fold(0, u32::wrapping_add));

    // Each warp's slot holds first its sum, and then the sum of all that is before it.
    let slots = shared!([u32; WARPS]);
    // SAFETY: whole warps make the warp-wide calls, and a barrier follows each round of writes.
    let mut before_row = unsafe {
        let of_warp = warp::sum(quad_sums.into_iter().map(Wrapping).sum::<Wrapping<u32>>());
        if lane == 0 {
            (*slots)[warp % WARPS] = of_warp.0;
        }
        thread::sync_threads();
        if warp == 0 {
            let own = if lane < WARPS { (*slots)[lane] } else { 0 };
            let inclusive = warp::inclusive_sum(own);
            let before_tile = look_back(scratch.add(1), tile, warp::shuffle(inclusive, 31));
            if lane < WARPS {
                (*slots)[lane] = before_tile.wrapping_add(inclusive).wrapping_sub(own);
            }
        }
        thread::sync_threads();
        (*slots)[warp % WARPS]
    };

    for row in (0..ROWS).unroll() {
        // SAFETY: the whole warp is here.
        let inclusive = before_row.wrapping_add(unsafe { warp::inclusive_sum(quad_sums[row]) });
        before_row = warp::shuffle(inclusive, 31);
        let (mut sums, at) = ([inclusive.wrapping_sub(quad_sums[row]); 4], start + row * ROW);
        for i in (1..4).unroll() {
            sums[i] = sums[i - 1].wrapping_add(quads[row][i - 1]);
        }
        // SAFETY: the places are inside the output, and are this thread's alone.
        unsafe {
            if is_inside(row, 3) {
                store_vector(output.add(at), sums);
            } else {
                for i in (0..4).unroll() {
                    if is_inside(row, i) {
                        output.add(at + i).write(sums[i]);
                    }
                }
            }
        }
    }
}

/// Publishes a tile's sum, and returns the sum of all tiles before it. Each lane looks at one.
///
/// # Safety
/// One whole warp makes this call, and the blocks of all earlier tiles have started.
#[inline(always)]
unsafe fn look_back(statuses: *mut u64, tile: usize, own_sum: u32) -> u32 {
    let lane = warp::lane();
    let publish = |flag: u64, sum: u32| {
        if lane == 0 {
            // SAFETY: the status is this tile's.
            unsafe { atomic::store(statuses.add(tile), flag | u64::from(sum)) }
        }
    };
    publish(OWN_SUM, own_sum);

    let (mut mine, mut other) = (Wrapping(0), tile as isize - 1 - lane as isize);
    // SAFETY: `other` is an earlier tile, and the ballots keep the warp converged.
    unsafe {
        loop {
            // Before the first tile, the whole prefix is zero.
            let status =
                if other < 0 { WHOLE_PREFIX } else { atomic::load(statuses.offset(other)) };
            let nearest_whole = warp::ballot(status >= WHOLE_PREFIX).trailing_zeros();
            if warp::ballot(status == 0 && lane < nearest_whole) != 0 {
                continue;
            }
            if lane <= nearest_whole {
                mine += status as u32;
            }
            if nearest_whole < 32 {
                break;
            }
            other -= 32;
        }
        let before = warp::sum(mine).0;
        publish(WHOLE_PREFIX, before.wrapping_add(own_sum));
        before
    }
}
